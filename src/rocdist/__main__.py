"""The entry point of ``python -m rocdist``, which is equivalent to the ``rocdist`` command."""

import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # The working directory, whose subdirectories could shadow a library.
    from rocdist.cli import app

    app(prog_name="rocdist")
