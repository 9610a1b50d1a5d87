#!/usr/bin/env bash
# A call that lanefuzz does not model passes through on a GPU, with a warning, and is refused on the executor.
source "$ROOT/tests/lib.sh"

# replay STATUS TARGET OPTION...
replay() {
    run "$1" "$LANEFUZZ" replay "$TARGETS/foreign" --backend "$BACKEND" --target "${@:2}" --json
}

echo '[values]' >simplest.case
replay 0 renamed_calls simplest.case
verdict pass
lacks <(fields) '^warnings\.'

replay 0 graph --set surplus=0
lacks <(fields) '^warnings\.'
replay 1 graph --set surplus=1
verdict out-of-bounds 'read of 4 bytes, 0 bytes past the end of "in"'

if [[ $BACKEND == cpu ]]; then
    replay 2 closed_write --set surplus=0
    field error '.*cannot run cudaMemcpyPeer.*--backend gpu.*'
    exit
fi

replay 0 properties simplest.case
replay 0 closed_write --set surplus=0
warning unchecked 'cudaMemcpyPeer passes through'
replay 1 closed_write --set surplus=3
verdict out-of-bounds 'write of 3 bytes, 0 bytes past the end of "out"'
replay 0 closed_write_before_free --set surplus=0
replay 1 closed_write_before_free --set surplus=3
verdict out-of-bounds 'write of 3 bytes, 0 bytes past the end of .*cudaMalloc'
