"""Runs the command as `python -m cachelint`."""

from cachelint.cli.main import main

if __name__ == "__main__":
    main()
