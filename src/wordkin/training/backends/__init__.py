"""The devices that run the kernels."""
