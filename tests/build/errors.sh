#!/usr/bin/env bash
# What lanefuzz cannot do gives one clear message with the remedy, and exit status 2.
source "$ROOT/tests/lib.sh"

# refuses PATTERN COMMAND...
refuses() {
    local pattern=$1
    shift
    run 2 "$@"
    says "$pattern"
    [[ $(grep -c '^lanefuzz' stderr) == 1 ]] || fail "there is not exactly one message"
}

echo 'int helper(void) { return 1; }' >none.c
echo 'int broken(void) { return }' >broken.c
printf '#include <lanefuzz.h>\nvoid absent(void);\nLF_TARGET(t) { absent(); }\n' >unlinked.c
refuses 'no LF_TARGET.*lanefuzz init' "$LANEFUZZ" build -o t none.c
refuses 'broken.c does not compile.*Fix' "$LANEFUZZ" build -o t broken.c
says 'broken.c:1:'
refuses 'does not link.*Name every source' "$LANEFUZZ" build -o t unlinked.c
says absent
refuses 'cannot read missing.cu' "$LANEFUZZ" build -o t missing.cu
refuses 'give -o another name|name of the target' "$LANEFUZZ" build -o none.c none.c
holds none.c helper
[[ ! -e t ]] || fail "a failed build left a target"

# A PATH with nvcc alone, and one with nothing. The copy leaves behind a toolkit that scripts/setup fetched.
mkdir -p only-nvcc nothing copy/bin
ln -s "$(command -v nvcc)" only-nvcc
cp "$LANEFUZZ" copy/bin
refuses 'nvcc is not in PATH; install' env PATH="$PWD/nothing" copy/bin/lanefuzz build -o t none.c
refuses 'afl-fuzz.*install' env -u AFL_PATH PATH="$PWD/only-nvcc" "$LANEFUZZ" build -o t none.c
refuses 'afl-fuzz.*install' env PATH="$PWD/nothing" "$LANEFUZZ" fuzz "$TARGETS/window" -o out --backend cpu
run 2 env PATH="$PWD/only-nvcc" "$LANEFUZZ" doctor
says 'PROBLEM +afl-fuzz.*install'

refuses '--backend cpu' env CUDA_VISIBLE_DEVICES= "$LANEFUZZ" replay "$TARGETS/window" --backend gpu --set size=1
printf '[values]\nsize 1\n' >malformed.case
refuses 'malformed.case, line 2' "$LANEFUZZ" replay "$TARGETS/window" --backend cpu malformed.case

cat >gradient.ptx <<'END'
.version 7.0
.target sm_75
.address_size 64
.visible .entry sample() {
    .reg .f32 %f<5>;
    .reg .b64 %texture;
    mov.b64 %texture, 0;
    mov.f32 %f4, 0f00000000;
    tex.grad.1d.v4.f32.f32 {%f0, %f1, %f2, %f3}, [%texture, {%f4}], {%f4}, {%f4};
    ret;
}
END
cat >gradient.c <<'END'
#include <lanefuzz.h>
LF_TARGET(gradient) { lf_launch("sample", (dim3){lf_size("n", 1, 2), 1, 1}, (dim3){1, 1, 1}, 0, NULL); }
END
run 0 "$LANEFUZZ" build -o gradient gradient.c gradient.ptx
refuses 'tex.grad.*gpu' "$LANEFUZZ" replay gradient --backend cpu --set n=1

# Stand-ins for other versions of AFL++, and for a target with the fork server of 4.20.
mkdir afl
fuzz_with_afl() {
    printf '#!/bin/sh\necho "%s"\n' "$2" >afl/afl-fuzz
    chmod +x afl/afl-fuzz
    refuses "$1" env PATH="$PWD/afl:$PATH" "$LANEFUZZ" fuzz ./newer -o out --backend cpu
}
cp gradient newer
echo 'wrong forkserver message from AFL++ tool' >>newer
fuzz_with_afl 'is not AFL\+\+.*install' 'afl-fuzz 2.57b by <lcamtuf@google.com>'
fuzz_with_afl 'AFL\+\+ 2.59, which is too old; install' 'afl-fuzz++2.59d based on afl'
fuzz_with_afl 'built with AFL\+\+ 4.20 or later.*from 4.09.*build the target again' 'afl-fuzz++4.09c based on afl'

# Stand-ins for GPUs that are newer and older than the toolkit.
mkdir gpu
set_gpu() {
    printf '#!/bin/sh\necho %s\n' "$1" >gpu/nvidia-smi
    chmod +x gpu/nvidia-smi
}
set_gpu 2.0
refuses 'no longer compiles.*2\.0.*older toolkit' env PATH="$PWD/gpu:$PATH" "$LANEFUZZ" build -o t gradient.c
set_gpu 99.0
printf '#include <lanefuzz.h>\n__global__ void k() {}\nLF_TARGET(t) { k<<<lf_size("n", 1, 2), 1>>>(); }\n' >empty.cu
run 0 env PATH="$PWD/gpu:$PATH" "$LANEFUZZ" build -o t empty.cu
newest=$(nvcc --list-gpu-arch | sort -V | tail -n 1)
holds t "\.target sm_${newest#compute_}"
run 0 "$LANEFUZZ" replay t --backend cpu --set n=1
