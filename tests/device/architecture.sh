#!/usr/bin/env bash
# The executor answers as the GPU that the target was built for, or as --arch says.
source "$ROOT/tests/lib.sh"

replay() {
    run "$1" "$LANEFUZZ" replay "$TARGETS/architecture" --backend cpu "${@:2}"
}

replay 0 --set kibibytes=99
says 'compute capability 8\.6, 1536 threads'
replay 1 --set kibibytes=100
says '^launch-error: .*dynamic shared memory'
replay 0 --set kibibytes=227 --arch sm_90
says 'compute capability 9\.0, 2048 threads'
replay 2 --set kibibytes=1 --arch 7.5
says 'built for sm_86, which a GPU of sm_75 cannot run'
replay 2 --set kibibytes=1 --arch hopper
says 'such as sm_86'

run 1 "$LANEFUZZ" fuzz "$TARGETS/architecture" -o out --backend cpu --arch 87 --stop-on-finding
says 'kibibytes=164'
says 'replay .* --arch 87'
