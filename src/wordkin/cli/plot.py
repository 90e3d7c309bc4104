"""The command `wordkin plot`."""

COMMANDS = ()
