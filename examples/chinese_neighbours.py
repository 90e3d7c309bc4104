"""Raw Chinese text to neighbours.

python examples/chinese_neighbours.py TEXT WORD...
"""

import sys

from wordkin import Word2Vec

if len(sys.argv) < 2:
    sys.exit(__doc__)
path, *words = sys.argv[1:]
model = Word2Vec(corpus_file=path, tokenizer="chinese", sg=1, progress=True)
for word in words:
    print(word, "->", *(neighbour for neighbour, _ in model.wv.most_similar(word)))
