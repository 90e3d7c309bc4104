"""`python -m wordkin` is the `wordkin` program."""

from wordkin.cli.app import main

main()
