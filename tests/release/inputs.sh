#!/usr/bin/env bash
# Values and conditions mean what they meant in the release: the same numbers, and the same bytes in each buffer.
source "$ROOT/tests/release/lib.sh"

mkdir data
for pattern in random constant sorted sparse bounds; do
    for seed in 0 18446744073709551557; do
        printf '[case]\ntarget = data\n[values]\n[conditions]\npattern = %s\nseed = %s\n' $pattern $seed \
            >data/$pattern-$seed.case
        meaning data/$pattern-$seed.case
    done
done >meanings
pinned data meanings

printf '[case]\ntarget = values\n[values]\n' >simplest.case
cat >typed.case <<'END'
[Case]
  Target = "values" ; as a person would type it
  keep = yes
[values]
whole = -9223372036854775808
negative = -07
size = 0x100000001
power = 64
multiple = 096
real = -0.1
positive = 0.3e1
block.x = 7
block.y = 3
block.z = 2
grid.extra_x = 8
grid.extra_z = 1
[conditions]
seed = 5
pattern = sparse
poison = mixed
schedule = 18446744073709551615
neighbours = zero
serial_streams = yes
plan_first = yes
END
{ meaning simplest.case && meaning typed.case; } >meanings
pinned values meanings

# Later runs try the other poisons, so only the first note counts.
for poison in ones zero mixed; do
    : >notes
    run 0 "$LANEFUZZ" replay target --target poison --condition poison=$poison --backend "$BACKEND" >&2
    echo "$poison $(head -n 1 notes)"
done >meanings
pinned poison meanings
