"""The page of `wordkin explore`, and the server behind it."""
