"""`python -m panelscale`, for computers whose search path lacks the command."""

import sys

from panelscale.cli.app import main

if __name__ == "__main__":
    sys.exit(main())
