"""What is trained: the input and output layers, the Huffman tree, sampling and prediction."""
