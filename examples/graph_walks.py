"""A graph's edges to node vectors, by node2vec's random walks.

    python examples/graph_walks.py

The graph is made up: 10 communities of 50 nodes, with most edges inside a community.
"""

import numpy as np

from wordkin import RandomWalks, Word2Vec

community = np.arange(500) // 50
edge_chances = np.where(community[:, None] == community, 0.2, 0.005)
is_edge = np.random.default_rng(1).random((500, 500)) < edge_chances
edges = np.argwhere(np.triu(is_edge, 1))  # each pair of nodes once

# The edges could also be a file's name, a table, a sparse matrix or a NetworkX graph.
walks = RandomWalks(edges, walk_length=40, p=1, q=2)
nodes = Word2Vec(walks, sg=1, vector_size=16, min_count=1, sample=0).wv

nearest = [nodes.most_similar(node, topn=1)[0][0] for node in range(500)]
print(f"nearest node in the same community: {np.mean(community[nearest] == community):.3f}")
