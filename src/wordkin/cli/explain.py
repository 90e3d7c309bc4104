"""The command `wordkin explain`."""

COMMANDS = ()
