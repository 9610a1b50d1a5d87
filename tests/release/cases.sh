#!/usr/bin/env bash
# The release's crash files and its corpus give the same verdicts, from the same values and data.
source "$ROOT/tests/release/lib.sh"

for file in stored/crashes/*.case stored/corpus/*.case; do
    meaning "$file"
done >meanings
pinned cases meanings

run 0 "$LANEFUZZ" replay target stored/corpus --backend "$BACKEND" --junit results.xml
holds results.xml '<testsuite .*tests="11" failures="0" errors="0" skipped="0"'
holds results.xml '<testcase classname="bugs" name="stored/corpus/race-add_one-9577.case"'
diff -r stored "$here/stored" || fail "replay has changed the files"

# The earlier input is what makes this case fail, and it survives being written again.
run 0 "$LANEFUZZ" replay target --target earlier --set n=1 --backend "$BACKEND"
run 0 "$LANEFUZZ" minimize target stored/crashes/earlier.case -o again.case --backend cpu
run 1 "$LANEFUZZ" replay target again.case --backend "$BACKEND" --json
verdict mismatch
