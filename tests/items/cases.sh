#!/usr/bin/env bash
# Items as conditions that are typed, refused and exported.
source "$ROOT/tests/lib.sh"

replay() {
    run "$1" "$LANEFUZZ" replay "$TARGETS/items" --backend "$BACKEND" --target "${@:2}"
}

replay 2 wide_copy --set n=1 --accept offset-views,nans
says '"nans": use special-values, large-values, offset-views, side-stream or, for Python targets, strided-views'
replay 2 wide_copy --set n=1 --accept ''
replay 2 wide_copy --set n=1 --accept strided-views
says 'strided-views is for Python targets'
replay 2 accepts_any_bits --set items=16
says 'lf_accept: strided-views is for Python targets'
replay 2 accepts_any_bits --set items=64
says 'lf_accept: 0x40 is no set of items: join LF_SPECIAL_VALUES'

which=0
while read -r words; do
    replay 2 misuses --set which=$((which++))
    says "$words"
done <<'TABLE'
"slots" cannot hold 5 distinct numbers from 0 to 3
from 0 to 256, which do not fit its type uint8_t
must be a plain integer, not float
"starts" cannot split 9 into 2 segments of 1 to 4
"matrix" cannot have 5 nonzeros in 2 rows of 2 columns
TABLE

# A range from lf_fill stays, and a case whose item reaches nothing is stale.
replay 0 given_range --set n=9 --condition large_exponent=99
replay 1 given_range --set n=9 --condition special_values=nan
says 'the other buffer has NaN'
replay 2 given_range --set n=9 --condition special_values=nan --condition special_buffer=x
says 'the case says that "x" holds NaN throughout, but'
replay 2 given_range --set n=9 --condition side_stream=yes
says 'never calls it'

# A view's indices and size are its own.
replay 1 distinct_neighbours --set n=2 --set to.shuffle=1 --condition seed=1 --condition offset=3 --json
verdict out-of-bounds '0 bytes past the end of "out" \(1 int\)'

items=(--condition offset=1 --condition side_stream=yes --condition large_exponent=30 --json)
replay 0 huge --set bug=0 "${items[@]}"
replay 1 huge --set bug=1 "${items[@]}"
verdict mismatch 'data\[4294967294\] is 1'
