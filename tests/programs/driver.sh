#!/usr/bin/env bash
# Programs that use the driver API.
source "$ROOT/tests/programs/lib.sh"

# scene STATUS NAME NUMBER [FORM]: FORM is that of the kernels' file.
scene() {
    check "$1" driver "$2" "$built/driver_kernels.${4:-ptx}" "$3"
}

passes() {
    scene 0 "$@"
    verdict pass
    holds printed '^done$'
}

line_in() {
    grep -n "// $2\$" "$ROOT/tests/programs/$1" | cut -d: -f1
}

forms=(ptx fatbin lines.cubin)
[[ $BACKEND == cpu ]] || unset 'forms[2]' # it is for another GPU
for form in "${forms[@]}"; do
    passes plain 0 "$form"
    field launches 1
    lacks <(fields) '^warnings\.'
    scene 1 plain 1 "$form"
    verdict out-of-bounds 'read of 4 bytes, 0 bytes past the end of memory from cuMemAlloc .*function=scale'
    [[ $form == *cubin ]] || field line "$(line_in driver_kernels.cu scales)"
    says "driver.c:$(line_in driver.c allocates)"
done

passes launches 2
scene 1 launches 3
verdict launch-error "no multiple of the cluster's 3"
passes streams 1
passes copies 0
scene 1 copies 1
verdict out-of-bounds 'cuMemsetD32'
field line "$(line_in driver.c fills)"
passes reloads 0
passes links 0
lacks <(fields) '=unchecked$'
passes entry_points 0
scene 1 bad_launch 0
verdict launch-error 'more parameters than are given'
scene 1 bad_launch 1
verdict launch-error 'both .kernelParams. and .extra.'

if [[ $BACKEND == gpu ]]; then
    nvcc -arch=native -cubin -o native.cubin "$ROOT/tests/programs/driver_kernels.cu"
    check 0 driver launches native.cubin 2
    warning unchecked 'bounds of global memory.*function=scale'
    check 1 driver plain native.cubin 1
    verdict out-of-bounds 'read of 4 bytes, 0 bytes past the end of memory from cuMemAlloc .*function=scale'
    exit
fi

scene 2 plain 0 cubin
verdict error 'cannot run the kernel scale: .*cubin, which has no PTX'
passes occupancy 0
scene 1 streams 0
verdict race
scene 2 links 1
verdict error 'cannot run cuLinkAddData for an object file'
passes contexts 0
scene 1 contexts 1
verdict use-after-free

head -c 200 "$built/driver_kernels.cubin" >cut.cubin
head -c 200 "$built/driver_kernels.fatbin" >cut.fatbin
passes bad_arguments 0
warning failed-call 'cuModuleGetFunction failed with CUDA_ERROR_NOT_FOUND'
scene 1 bad_launch 2
verdict launch-error 'CUDA_ERROR_INVALID_HANDLE'

# However a program has come by a function that is not modelled, only its call is refused.
number=0
for name in cuMemCreate cuMemRelease cuMemUnmap; do
    scene 2 entry_points $((++number))
    verdict error "cannot run $name;"
done

# Where no GPU is visible, the executor needs no option.
CUDA_VISIBLE_DEVICES='' run 0 "$LANEFUZZ" run -- "$built/driver" plain "$built/driver_kernels.ptx" 0
says '1 launch on the PTX executor'

# The stand-in is no GPU, and a program that is to have a GPU is not given it.
stand_in=$(dirname "$LANEFUZZ")/../lib/lanefuzz/driver
LD_LIBRARY_PATH=$stand_in run 2 "$LANEFUZZ" run --backend gpu -- "$built/driver" plain "$built/driver_kernels.ptx" 0
says "no GPU: .*stand-in"
LD_LIBRARY_PATH=/given run 2 "$LANEFUZZ" run --backend gpu -- printenv LD_LIBRARY_PATH
holds stdout '^/given$'
LD_LIBRARY_PATH=/given run 2 "$LANEFUZZ" run --backend cpu -- printenv LD_LIBRARY_PATH
holds stdout '/driver:/given$'
LD_LIBRARY_PATH=$stand_in run 3 "$built/driver" plain "$built/driver_kernels.ptx" 0
says 'FAILED.*cuInit'

# Code that no runtime is given is not hidden.
objcopy --remove-section .nvFatBinSegment --remove-section .nv_fatbin "$built/driver" bare
objcopy --add-section .nv_fatbin="$built/driver_kernels.fatbin" bare embedding
run 0 "$LANEFUZZ" run --backend cpu -- ./embedding plain "$built/driver_kernels.ptx" 0
says '0 findings and 0 warnings'
check 2 scenes-stripped overrun 8 9
verdict error "scenes-stripped, whose static CUDA runtime is hidden.*NVCC_APPEND_FLAGS='-cudart shared'"

run 1 "$LANEFUZZ" fuzz -o out --backend cpu --seed 1 --jobs 1 --time 120s --stop-on-finding -- \
    "$built/driver" guess "$built/driver_kernels.ptx" '{key:0..1000000000}'
says '^out-of-bounds'
says 'key=48611'
run 1 "$LANEFUZZ" status out --json
field edges '[1-9][0-9]*'
