#!/usr/bin/env bash
# Each case of a bundled target fails as it expects, and passes on the fixed form. $2 is TRUE if it has none.
source "$ROOT/tests/lib.sh"
name=$1

run 0 "$LANEFUZZ" replay "$TARGETS/$name" "$ROOT/corpus/$name" --backend "$BACKEND"
[[ $2 == FALSE ]] || exit 0

mkdir without-expectations
for file in "$ROOT/corpus/$name"/*.case; do
    grep -v '^expect *=' "$file" >"without-expectations/${file##*/}"
done
run 1 "$LANEFUZZ" replay "$TARGETS/$name" without-expectations --backend "$BACKEND"
run 0 "$LANEFUZZ" replay "$TARGETS/$name-fixed" without-expectations --backend "$BACKEND"
