import io

import pytest

from wordkin.errors import SettingsError
from wordkin.storage.decoding import checked_encoding, decoded_blocks, numbered_lines


@pytest.mark.parametrize("name", ["utf-9", "hex", "rot13"])
def test_only_text_encodings_are_known(name):
    assert checked_encoding("UTF8") == "utf-8"
    with pytest.raises(SettingsError, match=f"unknown encoding '{name}'"):
        checked_encoding(name)


@pytest.mark.parametrize("size", range(1, 9))
def test_a_bom_goes_only_at_the_start_of_a_line(size):
    stream = io.BytesIO("\ufeffa\r\n\ufeffb \ufeffc\r\ufeff".encode())
    assert "".join(decoded_blocks(stream, "utf-8", size)) == "a\nb \ufeffc\n"
    assert not stream.closed


def test_lines_are_numbered_with_the_blank_ones():
    data = "\ufeffa\r\n \r\n\ufeffb \rc".encode()
    assert numbered_lines(data, "utf-8", str) == [(1, "a"), (3, "b "), (4, "c")]
    with pytest.raises(UnicodeDecodeError, match="line 3"):
        numbered_lines(b"a\n\ncaf\xe9", "utf-8", "line {}".format)
