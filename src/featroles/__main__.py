"""``python -m featroles``."""

import sys

from featroles.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
