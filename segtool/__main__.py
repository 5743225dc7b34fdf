"""`python -m segtool`, and the `segtool` script."""

import sys

try:
    from segtool.cli.main import main
except KeyboardInterrupt:  # most of a short command's life is this import
    sys.exit(130)

if __name__ == "__main__":
    main()
