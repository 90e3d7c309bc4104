"""Compiling ahead of time what a model needs, for an image that is then read-only."""
