#!/usr/bin/env bash
# What only NVIDIA's runtime can do passes through on a GPU, and is refused on the executor.
source "$ROOT/tests/lib.sh"

echo '[values]' >simplest.case
replay=("$LANEFUZZ" replay "$TARGETS/gpu_only" simplest.case --backend "$BACKEND" --json)
if [[ $BACKEND == gpu ]]; then
    run 0 "${replay[@]}"
    warning unchecked 'passes through'
else
    run 2 "${replay[@]}"
    field error '.*launch_graph launches a graph from the device.*'
    nm "$TARGETS/gpu_only" >symbols
    holds symbols ' lf_foreign_cudaGraphLaunch$'
fi
