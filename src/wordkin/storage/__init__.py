"""Opening files, replacing them atomically, and the file formats."""
