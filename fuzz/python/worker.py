"""Runs a Python file as a built target. lib/lanefuzz/python-target starts this script."""

import sys
from pathlib import Path

from lanefuzz._worker import main

main(Path(sys.argv[0]).parent.parent, sys.argv[1:])
