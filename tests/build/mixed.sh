#!/usr/bin/env bash
# mixed.cu runs, though its flags ask for no PTX. Foreign calls pass through on a GPU, and are named without.
source "$ROOT/tests/lib.sh"
replay=("$LANEFUZZ" replay "$TARGETS/mixed" --backend "$BACKEND" --set n=7 --target)

run 0 "${replay[@]}" across_files
run 0 "${replay[@]}" foreign_driver
if [[ $BACKEND == gpu ]]; then
    run 0 "${replay[@]}" foreign_runtime
else
    run 2 "${replay[@]}" foreign_runtime
    says cudaMemcpyPeer
fi
