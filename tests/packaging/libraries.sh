#!/usr/bin/env bash
# The kernels and calls of a CMake project's libraries are checked, static or shared.
source "$ROOT/tests/lib.sh"

cp -r "$ROOT/tests/packaging/libraries" project
run 0 cmake -S project -B 'the build' -G Ninja "-DLANEFUZZ_ROOT=$ROOT" "-DLANEFUZZ=$LANEFUZZ" "-DCMAKE_CUDA_COMPILER=$1"
run 0 cmake --build 'the build'
target='the build/lanefuzz-targets/stages'

# replay STATUS STAGE MISTAKE
replay() {
    run "$1" "$LANEFUZZ" replay "$target" --backend "$BACKEND" --set "stage=$2" --set "mistake=$3" --json
}

replay 0 0 0
lacks <(fields) '^warnings\.'
for stage in 0 1 2 3; do
    replay 1 $stage 1
    verdict out-of-bounds 'past the end of .*cudaMalloc.*stage\.cu line=6'
    [[ $BACKEND == cpu ]] || continue
    replay 2 $stage 2
    field error '.*cannot run cudaMemcpyPeer.*'
done
if [[ $BACKEND == gpu ]]; then
    replay 0 2 2
    warning unchecked 'cudaMemcpyPeer passes through'
    exit
fi

# The report shows the library's source, and not the header that atomicAdd comes from.
run 1 "$LANEFUZZ" fuzz "$target" -o out --backend cpu --jobs 1 --time 60s --stop-on-finding
run 0 "$LANEFUZZ" report out -o report.html
holds report.html '<summary>.*stage\.cu: '
lacks report.html '<summary>.*atomic'

# An exported case finds the libraries where they are.
printf '[values]\nstage = 2\nmistake = 1\n' >overrun.case
run 1 "$LANEFUZZ" triage "$target" overrun.case --backend cpu --runs 5 --time 0.5s --export exported
run 0 exported/build.sh
run 0 ldd exported/program
holds stdout 'libshared.* => .*the build'

# A change to a library builds the target again, and one that cannot be checked says so.
strip 'the build/libshared.so.1.2.3'
run 0 cmake --build 'the build'
replay 1 0 0
warning unchecked 'not checked: it is stripped.*libshared'
