#!/usr/bin/env bash
# Replays and campaigns go on behind a suppressed finding, and a campaign remembers its suppressions.
source "$ROOT/tests/programs/lib.sh"
target=$TARGETS/suppressions
printf '%s\n' 'out-of-bounds:third_party/' 'uninitialized:legacy_*' >known
replay=("$LANEFUZZ" replay "$target" --backend cpu --suppressions known)

run 0 "${replay[@]}" --target sum --set n=5 --json
verdict pass
field suppressed.0.count 1
run 1 "${replay[@]}" --target sum --set n=23
holds stdout '^out-of-bounds: write .* "sum"'
holds stdout '^suppressed: 1 finding by out-of-bounds:third_party/ \(known:1\)$'
run 0 "${replay[@]}" --target unwritten --set used=0 --warnings-as-errors
run 2 "${replay[@]}" --target unwritten --set used=1
holds stderr 'the uninitialized in legacy_copy is suppressed .* not checked'

fuzz=("$LANEFUZZ" fuzz "$target" --target sum --backend cpu -o out --seed 1)
run 1 "${fuzz[@]}" --time 120s --stop-on-finding
holds stdout 'legacy.cuh'
run 1 "${fuzz[@]}" --time 120s --stop-on-finding --suppressions known
holds stderr 'is suppressed by out-of-bounds:third_party/, and has been set aside'
holds stdout '^  values  n=23'
holds stdout '^suppressed: [0-9,]+ findings? by out-of-bounds:third_party/'
run 1 env PATH="$(dirname "$LANEFUZZ"):$PATH" bash -c "$(sed -n '/crashes/s/^  replay  //p' stdout) --backend cpu --json"
verdict out-of-bounds own.cuh

rm known
run 1 "${fuzz[@]}" --time 0.3s
holds stdout '^suppressed: .* \(out/suppressions.txt:1\)$'
run 1 "$LANEFUZZ" status out --json
field findings 1
field suppressed.0.count '[1-9][0-9]*'

echo '*:legacy_*' >known
run 1 "$LANEFUZZ" fuzz -o whole --backend cpu --seed 1 --time 120s --stop-on-finding --suppressions known -- \
    "$built/suppressed" freed '{index:0..70}'
holds stdout '^  values  index=64'
holds stdout '^suppressed: [0-9,]+ findings? by \*:legacy_\*'
