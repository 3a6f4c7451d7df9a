"""`python -m keras_textcls` is the `keras-textcls` command."""

import sys

from keras_textcls.cli import main

if __name__ == "__main__":
    sys.exit(main())
