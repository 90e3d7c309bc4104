"""A model's word vectors as the first layer of a PyTorch network.

python examples/torch_embedding.py MODEL TEXT...
"""

import sys

import torch
from torch import nn

import wordkin


def embedding_of(vectors: wordkin.KeyedVectors, freeze: bool = True) -> nn.Embedding:
    """The words keep their rows. After them come a row for unknown words, and one for padding."""
    words = torch.tensor(vectors.vectors, dtype=torch.float32)  # a copy: the file may be mapped
    unknown, padding = words.mean(dim=0), torch.zeros(vectors.vector_size)
    weights = torch.vstack([words, unknown, padding])
    return nn.Embedding.from_pretrained(weights, freeze=freeze, padding_idx=len(words) + 1)


def rows_of(vectors: wordkin.KeyedVectors, texts: list[str]) -> torch.Tensor:
    """Each text's rows, padded to the length of the longest."""
    unknown, padding = len(vectors), len(vectors) + 1
    split = vectors.tokenizer or str.split
    rows = [[vectors.key_to_index.get(token, unknown) for token in split(text)] for text in texts]
    tensors = [torch.tensor(each, dtype=torch.long) for each in rows]
    return nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=padding)


if __name__ == "__main__":
    vectors = wordkin.load_vectors(sys.argv[1], words=True)
    embedding = embedding_of(vectors, freeze=False)
    batch = embedding(rows_of(vectors, sys.argv[2:]))  # texts × tokens × dimension
    print(tuple(batch.shape))
