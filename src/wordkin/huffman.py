"""The Huffman tree, under its documented path."""

from wordkin.formats.legacy import moved_names
from wordkin.layers.huffman import HuffmanTree

__all__ = ["HuffmanTree"]
__getattr__ = moved_names(__name__)
