#!/usr/bin/env bash
# Each small bug is reported, and its fixed version passes under every pattern with nothing left unexplained.
source "$ROOT/tests/lib.sh"

# write_case FILE BUG TERMS PATTERN SEED
write_case() {
    printf '[values]\nbug = %d\nn = %d\n[conditions]\npattern = %s\nseed = %d\n' "${@:2}" >"$1"
}

replay() {
    run "$1" "$LANEFUZZ" replay "$TARGETS/rounding" --target "$2" --backend "$BACKEND" --json "${@:3}"
}

mkdir fixed
seed=0
for pattern in random constant sorted sparse bounds; do
    for n in 33 64; do
        write_case "fixed/$pattern-$n.case" 0 $n "$pattern" $((seed += 1))
    done
done

# Each process that opens a GPU is dear, so it gets the targets that it rounds in its own way.
on_gpu='intrinsics|saturating_formula|quantize|rotary|dequantized_sum|half_arithmetic|tensor_cores'
while read -r target pattern kind words; do
    [[ $BACKEND == cpu || $target =~ ^($on_gpu)$ ]] || continue
    write_case bug.case 1 34 "$pattern" 0
    if [[ $kind == mismatch ]]; then
        replay 1 "$target" bug.case
        verdict mismatch "$words"
    else
        replay 0 "$target" bug.case
        warning "$kind" "$words"
    fi
    replay 0 "$target" fixed
    never_says '"unchecked"|explains only'
done <<'TABLE'
long_sum              random    mismatch   already allows for rounding
tiny_sum              random    mismatch   sum\[0\] is
half_sum              random    mismatch   sum\[0\] is
bfloat16_sum          random    mismatch   sum\[0\] is
variance              random    mismatch   variance\[0\] is
cancelling_formula    random    mismatch   out\[0\] is
unstable_formula      random    mismatch   scale\[0\] is
vanishing_formula     random    mismatch   out\[0\] is
wrong_at_zero         random    mismatch   out\[[0-9]+\] is 1
complex_double        random    mismatch   out\[0\].y is
compaction            random    mismatch   kept\[0\] is
small_beside_large    random    mismatch   out\[0\].y is
wrong_epsilon         random    imprecise  off by up to [0-9.e-]+ \([0-9.e-]+ of the value\), where rounding explains only
closed_interval       bounds    mismatch   should be 0
table_end             bounds    mismatch   should be 1
saturating_formula    random    mismatch   out\[[0-9]+\] is
tiny_result           random    mismatch   out\[0\] is 0
rounded_constant      random    mismatch   out\[0\] is
pole                  random    mismatch   out\[[0-9]+\] is
intrinsics            random    mismatch   out\[[0-9]+\] is
double_functions      random    mismatch   34 of 34
float_among_doubles   random    mismatch   out\[0\] is
coarse_reference      random    mismatch   out\[[0-9]+\] is
quantize              random    mismatch   should be [34]
truncated_steps       random    mismatch   out\[[0-9]+\] is
threshold             random    mismatch   should be 0
rotary                random    mismatch   out\[0\].x is
rounded_parameter     random    mismatch   out\[1\] is
computed_tie          constant  mismatch   best\[0\] is 33, and should be 0
dropped_term          bounds    mismatch   out\[0\] is
wrong_divisor         random    mismatch   out\[0\] is
dequantized_sum       random    mismatch   should be 0
absorbed_terms        random    mismatch   out\[0\] is 0
exact_maximum         random    mismatch   neither side rounded
half_accumulator      random    mismatch   out\[[0-9]+\] is
bfloat16_accumulator  random    mismatch   out\[[0-9]+\] is
half_square           random    mismatch   is inf
half_arithmetic       random    mismatch   out\[[0-9]+\] is
half_underflow        random    mismatch   out\[[0-9]+\] is
half_tie              bounds    mismatch   should be 0
tensor_cores          random    mismatch   out\[0\] is
TABLE

# What passes only by measurement says how far off it is, and why.
write_case fixed.case 0 34 random 0
replay 0 rotary fixed.case
warning imprecise '"out" is off by up to [0-9.e-]+.*, and rounding in the kernels explains up to [0-9.e-]+'
