#!/usr/bin/env bash
# Kernels from Triton, CuPy, an extension and torch.compile are checked.
source "$ROOT/tests/python/lib.sh"

check_verdicts "$here/kernel_targets.py"
