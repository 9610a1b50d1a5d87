#!/usr/bin/env bash
# An installation has the release's files, and serves a CMake project that was written for the release.
source "$ROOT/tests/lib.sh"

run 0 cmake --install "$(dirname "$LANEFUZZ")/.." --prefix "$PWD/prefix"
ls prefix/bin/lanefuzz prefix/include/lanefuzz.h prefix/share/man/man1/lanefuzz.1

run 0 cmake -S "$ROOT/tests/release/project" -B build -G Ninja "-Dlanefuzz_ROOT=$PWD/prefix"
run 0 cmake --build build
ls build/lanefuzz-targets/usual build/objects/*
[[ ! -e build/elsewhere/program ]] || fail "EXCLUDE_FROM_ALL was ignored"
run 0 ctest --test-dir build
says 'usual\.corpus .* Passed'
says 'version .* Passed'

run 0 cmake --build build --target unusual
ls build/elsewhere/program{,.debug,.ptxas-O0}
run 0 prefix/bin/lanefuzz replay build/elsewhere/program --set wrong=0 --backend cpu --json
field platform.flags -DFLAG_OF_THE_PROJECT
