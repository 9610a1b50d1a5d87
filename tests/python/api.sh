#!/usr/bin/env bash
# The calls of the Python API, and PyTorch's own operators.
source "$ROOT/tests/python/lib.sh"

check_verdicts "$here/api_targets.py"
