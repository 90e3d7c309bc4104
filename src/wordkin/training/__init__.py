"""A run: the trainer, its checkpoints and progress, and the back ends that do the work."""
