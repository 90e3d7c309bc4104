"""What the models share whose words are bags of rows."""

from wordkin.core.types import Counts, Floats
from wordkin.formats.native import Archive
from wordkin.layers.huffman import Tree
from wordkin.layers.weights import InputLayer
from wordkin.models.base import Model
from wordkin.training import memory
from wordkin.vectors import FastTextKeyedVectors


class BaggedModel(Model):
    wv: FastTextKeyedVectors

    def get_input_layer(self) -> InputLayer:
        from wordkin.training.backends import layout  # Numba takes a second to import

        def zeros(rows: int) -> Floats:
            """Padded for the kernels already, since a copy would double the model."""
            share = self.get_placement().own_share(self.settings)
            memory.check_memory(share, len(self.wv), rows - len(self.wv))
            matrix = layout.aligned_zeros(rows, layout.padded_width(self.wv.vector_size))
            return matrix[:, : self.wv.vector_size]

        super().get_input_layer()  # checks the words' vectors and locks
        return self.wv.input_layer(zeros)

    def follow_weights(self) -> None:
        self.wv.adjust_vectors()

    def build_tree(self, counts: Counts) -> Tree:
        """fastText's files leave the tree to be built again, so it must be fastText's own."""
        return Tree.from_counts(counts, as_fasttext=True)

    def extra_rows(self) -> dict[str, int]:
        return {"buckets": len(self.wv.subwords.buckets_with(self.wv.index_to_key))}

    def resume_from(self, checkpoint: Archive) -> None:
        super().resume_from(checkpoint)
        self.wv.take_parts(checkpoint)
