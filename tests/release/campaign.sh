#!/usr/bin/env bash
# The release's campaign folders open whole, and resume with their findings, inputs and counters.
source "$ROOT/tests/release/lib.sh"
tar -xzf stored/campaigns.tar.gz

# The clock's readings are left out, as their last digits depend on how they are printed.
run 1 "$LANEFUZZ" status campaign --json
fields | grep -v second >status
pinned status status
field seconds '2\.93[0-9]*'
runs=$(sed -n 's/^runs=//p' status)

for file in campaign/{crashes,first-seen,fixed}/*.case; do
    meaning "$file"
done >meanings
pinned campaign meanings

# The folder names a program that is not on this machine.
run 0 "$LANEFUZZ" report campaign -o page.html --backend cpu
for file in stored/corpus/*.case; do
    ! grep -q '^expect' "$file" || holds page.html "$(basename "$file" .case)"
done

# This runs every input of the queue, besides the crash files.
cp -r campaign moved
sed -i "s|/tmp/release/target|$PWD/target|" moved/campaign.json
: >notes
run 0 "$LANEFUZZ" corpus add corpus moved --covering --backend cpu
grep -vxFf <(cut -d' ' -f2- meanings) notes >queue
pinned queue queue

# A resumed campaign gives the target the same inputs again, and counts on from where it was.
has_resumed() {
    "$LANEFUZZ" status campaign --json >stdout || true
    (($(fields | sed -n 's/^runs=//p') > runs)) && [[ -z $(missing queue notes) ]]
}
: >notes
"$LANEFUZZ" fuzz target --target bugs -o campaign --backend cpu --time 2m >log 2>&1 &
eventually has_resumed
kill -TERM $!
wait $! || (($? == 1)) || fail "$(cat log)"
run 1 "$LANEFUZZ" status campaign --json
fields | grep -E '^(findings=|(crashes|fixed)\.[0-9]+\.(name|kind|state|path|found_after_runs)=)' >resumed
pinned resumed resumed
for file in campaign/{crashes,first-seen,fixed}/*.case; do
    meaning "$file"
done >meanings
pinned campaign meanings
run 0 "$LANEFUZZ" report campaign -o page.html --backend cpu --time 0.2s
holds page.html 'value \+= in\[n\]'

# This one was killed while failures waited to be confirmed. They are filed as they were first seen.
run 1 "$LANEFUZZ" fuzz target --target bugs -o killed --backend cpu --time 0.1s
for name in input-modified-in-267c mismatch-out-827a uninitialized-add_one-8bf6; do
    holds killed/crashes/$name.case '^\[finding]$'
    meaning killed/first-seen/$name.case | grep -E ': (kind=|values\.)'
done >meanings
pinned killed meanings
