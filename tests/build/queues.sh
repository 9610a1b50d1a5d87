#!/usr/bin/env bash
# Only a target that cannot have streams starts CUDA with one queue, where their work would never overlap.
source "$ROOT/tests/lib.sh"
unset CUDA_DEVICE_MAX_CONNECTIONS

cat >target.c <<'END'
#include <cuda_runtime_api.h>
#include <lanefuzz.h>
#include <stdlib.h>
LF_TARGET(t)
{
    const char *queues = getenv("CUDA_DEVICE_MAX_CONNECTIONS");
    CALL;
    lf_check(0, "queues: %s", queues ? queues : "default");
}
END

# has_queues COUNT CALL
has_queues() {
    run 0 "$LANEFUZZ" build -o target target.c -- "-DCALL=$2"
    run 1 "$LANEFUZZ" replay target --backend cpu --set n=1 --json
    verdict mismatch "queues: $1"
}

has_queues 1 'cudaDeviceSynchronize()'
CUDA_DEVICE_MAX_CONNECTIONS=4 has_queues 4 'cudaDeviceSynchronize()'
has_queues default 'lf_stream()'
has_queues default 'cudaStreamSynchronize(0)'
