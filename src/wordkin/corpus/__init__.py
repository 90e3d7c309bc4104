"""Text, tables and iterables in; one encoded corpus out."""
