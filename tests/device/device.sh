#!/usr/bin/env bash
# Runs the program $1, which uses a device without the harness.
source "$ROOT/tests/lib.sh"

run 0 "$1" "$BACKEND"
# Where the 32 TiB of the slots cannot be reserved at once, each mapping is reserved by itself. Sanitizers need
# more addresses than this.
if [[ $BACKEND == gpu ]] && ! ldd "$1" | grep -q libasan; then
    ulimit -v $((4 << 30))
    run 0 "$1" gpu
fi
