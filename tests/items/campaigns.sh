#!/usr/bin/env bash
# Each bug is found under its item, is minimized to what it needs, and replays without the flag. Correct kernels
# stay clean under all items.
source "$ROOT/tests/lib.sh"

fuzz() {
    run "$1" "$LANEFUZZ" fuzz "$TARGETS/items" --target "$2" --backend "$BACKEND" -o "$2" --seed 1 "${@:3}"
}

# Each process that opens a GPU is dear, so it gets one bug of each sort.
on_gpu='masked_softmax|half_norm|wide_copy|aligned_down|unjoined_stream|long_row'
while read -r target item kind words; do
    [[ $BACKEND == cpu || $target =~ ^($on_gpu)$ ]] || continue
    accept=(--accept "$item")
    [[ $item != - ]] || accept=()
    fuzz 1 "$target" "${accept[@]}" --time 60s --stop-on-finding
    says "$words"
    run 1 "$LANEFUZZ" replay "$TARGETS/items" "$target/crashes" --backend "$BACKEND" --json
    verdict "$kind"
done <<'TABLE'
masked_softmax       special-values  mismatch       only when "x" holds -infinity at index 0$
log_sum_exp          special-values  mismatch       only when "x" holds -infinity at index 0$
relu_drops_nan       special-values  mismatch       only when "x" holds NaN at index [0-9]+$
zero_sign            special-values  mismatch       only when "x" holds -0 at index 0$
tiny_scale           special-values  mismatch       only when "x" holds denormals at index 0$
naive_softmax        large-values    mismatch       only when "x" holds magnitudes up to 2\^([789]|1.) at
half_norm            large-values    mismatch       only when "x" holds magnitudes up to 2\^([89]|1.) at
float_length         large-values    mismatch       only when "x" holds magnitudes up to 2\^(6[4-9]|7.) at
sentinel             large-values    mismatch       only when "x" holds magnitudes up to 2\^3. at
signed_bytes         large-values    out-of-bounds  only when "x" holds magnitudes up to 2\^[78] at
wide_copy            offset-views    misaligned     only when "out" is offset by 1 element$
shared_phase         offset-views    misaligned     only when each buffer is offset by 1 element$
aligned_down         offset-views    out-of-bounds  a write 4 bytes before the start of "out"
wrong_stream         side-stream     race           only when the caller.s stream is a non-blocking one
unjoined_stream      side-stream     race           output readback
early_readback       side-stream     race           of "count"
accepts_first        -               misaligned     under   offset=1 offset_buffer=out$
accepts_last         -               misaligned     under   offset=1 offset_buffer=out$
gather_for_scatter   -               mismatch       values  n=[34] order.shuffle=2( |$)
distinct_neighbours  -               out-of-bounds  values  n=2 spare=0 to.skew=0 to.shuffle=1( |$)
repeated_index       -               mismatch       keys.skew=[5-8]
long_row             -               mismatch       matrix.skew=[1-8]
full_bin             -               assert         keys.bins=
TABLE

if [[ $BACKEND == cpu ]]; then
    fuzz_until out-of-bounds empty_segment "$TARGETS/items" --target empty_segment --backend cpu --seed 1 --time 60s
    says '0 bytes past the end of "x"'
fi

# In a dot product of doubles, 2^1024 and its negative make a NaN.
run 0 "$LANEFUZZ" replay "$TARGETS/items" --target fixed --backend "$BACKEND" --set which=24 --set n=2 \
    --condition pattern=bounds --condition large_exponent=512

fuzz 0 fixed --accept 'special-values, LARGE_VALUES' --accept offset-views,side-stream --time 3s
never_says 'assumptions|explains only'
