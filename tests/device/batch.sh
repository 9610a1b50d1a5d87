#!/usr/bin/env bash
# Runs the program $1, which launches lanefuzz's own kernel. The executor also looks for races in it.
source "$ROOT/tests/lib.sh"

if [[ $BACKEND == gpu ]]; then
    run 0 "$1"
else
    run 0 "$LANEFUZZ" run --backend cpu -- "$1"
    says ' 0 findings and 0 warnings '
fi
