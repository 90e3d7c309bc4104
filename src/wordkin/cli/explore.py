"""The command `wordkin explore`."""

COMMANDS = ()
