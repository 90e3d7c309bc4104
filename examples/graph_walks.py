"""Random walks on a graph to node vectors, as in DeepWalk.

    python examples/graph_walks.py

The graph is made up: 10 communities of 50 nodes, with most edges inside a community.
"""

import numpy as np

from wordkin import Word2Vec

rng = np.random.default_rng(1)
community = np.arange(500) // 50
edge_chances = np.where(community[:, None] == community, 0.2, 0.005)
edges = np.triu(rng.random((500, 500)) < edge_chances, 1)
neighbours = [np.flatnonzero(row) for row in edges | edges.T]


def walk(node: int, length: int = 40) -> list[int]:
    nodes = [node]
    for step in rng.integers(1 << 30, size=length):
        nodes.append(neighbours[nodes[-1]][step % len(neighbours[nodes[-1]])])
    return nodes


# A generator is enough, and node numbers stay integers.
walks = (walk(node) for _ in range(10) for node in rng.permutation(500))
nodes = Word2Vec(walks, sg=1, vector_size=32, min_count=1, sample=0).wv

nearest = [nodes.most_similar(node, topn=1)[0][0] for node in range(500)]
print(f"nearest node in the same community: {np.mean(community[nearest] == community):.3f}")
