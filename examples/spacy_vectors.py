"""A model's word vectors in a spaCy pipeline.

python examples/spacy_vectors.py MODEL LANGUAGE FOLDER
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import spacy

import wordkin

model, language, folder = sys.argv[1:]
vectors = wordkin.load_vectors(model, words=True)
with tempfile.TemporaryDirectory() as scratch:
    text = Path(scratch, "vectors.txt")
    vectors.save_word2vec_format(text)
    command = [sys.executable, "-m", "spacy", "init", "vectors", language, text, folder]
    subprocess.run(command, check=True)

# spaCy looks up a token as it is spelt. So "Oak" and "OAK" get the row of "oak", if they have none.
nlp = spacy.load(folder)
table, strings = nlp.vocab.vectors, nlp.vocab.strings
for word in map(str, vectors.index_to_key):
    for spelling in word.capitalize(), word.upper():
        if strings.add(spelling) not in table:
            table.add(spelling, row=table.find(key=word))
nlp.to_disk(folder)
