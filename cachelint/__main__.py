"""Runs the command as `python -m cachelint`."""

import os
import sys

lazy from cachelint.cli.main import main

if __name__ == "__main__":
    # `-m` puts the working directory first, where a project's own `json.py` or `click.py` would be imported.
    if not sys.flags.safe_path and sys.path[0] == os.getcwd():
        del sys.path[0]
    main()
