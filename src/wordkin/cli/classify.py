"""The command `wordkin classify`."""

COMMANDS = ()
