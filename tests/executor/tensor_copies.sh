#!/usr/bin/env bash
# Tensor copies leave the same bytes as they did on an H100, whose output is tensor_copies.txt.
source "$ROOT/tests/lib.sh"

for family in {0..10}; do
    run 0 "$LANEFUZZ" replay "$TARGETS/tensor_copies" --backend "$BACKEND" --set "family=$family" >/dev/null
    never_says 'warning: (race|out-of-bounds)'
    grep -h '^copy' stdout stderr | awk '!seen[$2]++'
done >copies
diff "$ROOT/tests/executor/tensor_copies.txt" copies || fail "some copies leave other bytes"
