"""The Huffman tree, under its documented path."""

from wordkin.layers.huffman import HuffmanTree, Paths, Tree

__all__ = ["HuffmanTree", "Paths", "Tree"]
