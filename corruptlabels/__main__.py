"""Run a command."""

from ._lab._commands import main

if __name__ == "__main__":
    main()
