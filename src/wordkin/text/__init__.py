"""Decoding lines, and turning them into tokens."""
