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
    stream = io.BytesIO("\ufeffa\r\n\ufeffb \ufeffc\n\ufeff".encode())
    assert "".join(decoded_blocks(stream, "utf-8", size)) == "a\nb \ufeffc\n"
    assert not stream.closed


@pytest.mark.parametrize("size", [1, 2, 3, 1 << 16])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\rb\n", "a b\n"),
        ("a\nb\rc\r\r\nd\re", "a\nb c \nd e"),
        ("a\rb\r\rc\r", "a\nb\n\nc\n"),
        pytest.param("a\r" * 30 + "b\n", "a\n" * 30 + "b\n", id="CR lines, and a last LF"),
        pytest.param("ab\r\n" * 16400 + "c\rd\r\n", "ab\n" * 16400 + "c d\n", id="a late CR"),
        pytest.param("a" * 65535 + "\r\nb\rc\n", "a" * 65535 + "\nb c\n", id="a cut CRLF"),
    ],
)
def test_a_lone_cr_ends_a_line_only_in_a_file_of_such_lines(text, expected, size):
    assert "".join(decoded_blocks(io.BytesIO(text.encode()), "utf-8", size)) == expected


def test_lines_are_numbered_with_the_blank_ones():
    data = "\ufeffa\r\n \r\n\ufeffb \rc".encode()
    assert numbered_lines(data, "utf-8", str) == [(1, "a"), (3, "b "), (4, "c")]
    with pytest.raises(UnicodeDecodeError, match="line 3"):
        numbered_lines(b"a\n\ncaf\xe9", "utf-8", "line {}".format)
