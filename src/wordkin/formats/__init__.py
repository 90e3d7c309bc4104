"""Each file format, and how a file's kind is told."""
