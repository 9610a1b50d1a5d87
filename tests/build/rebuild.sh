#!/usr/bin/env bash
# A build compiles only what has changed, in a folder whose name has a space.
source "$ROOT/tests/lib.sh"
mkdir 'my project'
cd 'my project'

real=$(command -v nvcc)
cat >nvcc <<END
#!/bin/sh
echo "\$*" >>"$PWD/calls"
exec "$real" "\$@"
END
chmod +x nvcc
printf '#include <lanefuzz.h>\nint answer(void);\n' >target.c
echo 'LF_TARGET(t) { lf_size("n", 1, 2); lf_check(answer() == 1, "got %d", answer()); }' >>target.c
printf '#include "the answer.h"\nint answer(void) { return ANSWER; }\n' >answer.c
echo '#define ANSWER 1' >'the answer.h'

# compiles FILES [NVCC_FLAG...]
compiles() {
    : >calls
    run 0 "$LANEFUZZ" build -o 'out/a target' --nvcc "$PWD/nvcc" --depfile rule target.c answer.c -- "${@:2}"
    [[ $(grep -Eo '(answer|target)\.c -o' calls | cut -d. -f1 | sort | xargs) == "$1" ]] ||
        fail "it should have compiled \"$1\": $(cat calls)"
}

compiles 'answer target'
holds rule 'my\\ project/the\\ answer.h'
compiles '' -lm

# As when an archive is unpacked, the new header is older than the object.
echo '#define ANSWER 2' >'the answer.h'
touch -d 2001-01-01 'the answer.h'
compiles answer
run 1 "$LANEFUZZ" replay 'out/a target' --backend cpu --set n=1 --json
verdict mismatch 'got 2'
compiles 'answer target' -DOTHER
