"""`python -m casebench.core.cli`."""

import sys

from casebench.core.cli import main

if __name__ == "__main__":
    sys.exit(main())
