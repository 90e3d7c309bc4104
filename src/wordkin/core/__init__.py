"""What every part shares: the settings, the machine, and the names of types."""
