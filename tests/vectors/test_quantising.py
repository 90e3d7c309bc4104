import numpy as np
import pytest

from wordkin.errors import FormatError
from wordkin.formats import compact
from wordkin.formats.native import Archive, read_archive, stored_size, write_archive
from wordkin.vectors.quantising import quantise


@pytest.fixture(scope="module")
def matrix():
    rng = np.random.default_rng(0)
    return (rng.normal(size=(1500, 7)) * rng.uniform(0.1, 9, (1500, 1))).astype(np.float32)


@pytest.mark.parametrize("lengths_apart", [False, True])
@pytest.mark.parametrize(("part", "largest_error"), [(1, 0.05), (2, 0.15), (3, 0.3), (9, 0.6)])
def test_coded_rows_act_as_the_matrix_that_they_stand_for(
    matrix, part, largest_error, lengths_apart
):
    rows = quantise(matrix, part, lengths_apart=lengths_apart)
    whole = np.asarray(rows)
    assert np.linalg.norm(whole - matrix) < largest_error * np.linalg.norm(matrix)
    for index in 3, -1, slice(5, 9), [7, 2], []:
        np.testing.assert_array_equal(rows[index], whole[index])
    np.testing.assert_array_equal(rows.chosen([7, 2])[:], whole[[7, 2]])
    np.testing.assert_allclose(rows @ matrix[0], whole @ matrix[0], atol=1e-3)
    np.testing.assert_allclose(rows.norms(), np.linalg.norm(whole, axis=1), rtol=1e-5)


def test_few_rows_lose_nothing(matrix):
    np.testing.assert_allclose(quantise(matrix[:200], 2)[:], matrix[:200], rtol=1e-5)


@pytest.mark.parametrize("mmap", [None, "r"])
def test_a_compressed_archive_is_small_and_reads_back(matrix, tmp_path, mmap):
    tensors = {"rows": quantise(matrix, 2), "counts": np.arange(1500), "none": np.zeros(0, "f4")}
    write_archive(tmp_path / "small", Archive(tensors, {"compressed": {}}))
    assert (tmp_path / "small").stat().st_size < 1.15 * tensors["rows"].nbytes
    assert (tmp_path / "small").stat().st_size == stored_size(Archive(tensors, {"compressed": {}}))
    found = read_archive(tmp_path / "small", mmap)
    assert (found.metadata, found.tensors.keys()) == ({"compressed": {}}, tensors.keys())
    for name, tensor in tensors.items():
        np.testing.assert_array_equal(found.tensors[name][:], tensor[:], strict=True)


@pytest.mark.parametrize("name", ["rows.codes", "rows.centroids", "rows.lengths.codes", "counts"])
def test_parts_that_do_not_fit_are_refused(matrix, tmp_path, name):
    tensors = {"rows": quantise(matrix, 2), "counts": np.arange(1500)}
    stored, metadata = compact.packed(tensors, {"compressed": {}})
    stored[name] = stored[name][:9]
    write_archive(tmp_path / "bad", Archive(stored, {"packing": metadata["packing"]}))
    with pytest.raises(FormatError, match="damaged"):
        read_archive(tmp_path / "bad")
