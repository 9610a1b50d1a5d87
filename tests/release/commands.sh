#!/usr/bin/env bash
# The release's commands keep their flags, their exit codes, and the keys and types of their JSON.
source "$ROOT/tests/release/lib.sh"
tar -xzf stored/campaigns.tar.gz

for command in build init fuzz replay minimize triage status report corpus doctor; do
    run 0 "$LANEFUZZ" $command --help >/dev/null
    sed -En "s/^ +((-., )?--[a-z-]+=?).*/$command \1/p" stdout
    run 2 "$LANEFUZZ" $command --no-such-flag >/dev/null
done >flags
pinned flags flags
run 0 "$LANEFUZZ" --version
says '^lanefuzz [0-9]+\.[0-9]+\.[0-9]+$'
run 2 "$LANEFUZZ" no-such-command

lanefuzz() {
    run "$1" "$LANEFUZZ" "${@:2}" --backend cpu
}

# Notes each key of the last command's JSON with its type. A list of three numbers keeps its indices.
note_keys() {
    fields -v keep_quotes=1 | sed -E 's/=".*/ string/; s/=(true|false)$/ boolean/; s/=null$/ null/; s/=.*/ number/
        s/^(warnings|changes|matters|crashes|fixed)\.[0-9]+/\1.N/'"; s/^/$1 /" >>keys
}

lanefuzz 0 replay target stored/corpus --json
note_keys replay
lanefuzz 0 replay target --target bugs --set unused=1 --condition schedule=7 --condition poison=zero --json
note_keys replay
warning unused-value
lanefuzz 1 replay target --target bugs --set unused=1 --warnings-as-errors
lanefuzz 1 replay target stored/crashes --isolate -j 2 --budget 1000 --exit-discards
lanefuzz 1 replay target stored/corpus/race-*.case --set bug=0
lanefuzz 2 replay target --target bugs --set n=0 --json
note_keys replay
lanefuzz 2 replay target --target c --set multiple=6 --json
verdict discarded
lanefuzz 1 replay target --target c --set wrong=5 --json
note_keys replay
lanefuzz 2 replay target missing.case

lanefuzz 1 triage target stored/crashes/race-*.case --json --runs 5
note_keys triage
field cause race
printf '[case]\ntarget = earlier\n[values]\nn = 1\n' >alone.case
lanefuzz 1 triage target alone.case --json --runs 5 --time 2s -o steady.case
field cause earlier-input
field steady_case steady.case
field matters.0 earlier-inputs
lanefuzz 1 replay target steady.case
printf '[case]\ntarget = bugs\n[values]\n' >passing.case
lanefuzz 0 triage target passing.case --runs 5 --time 0.5s
lanefuzz 2 triage target missing.case

run 1 "$LANEFUZZ" status campaign --json
note_keys status
run 2 "$LANEFUZZ" status stored
pinned keys keys

lanefuzz 0 minimize target campaign/first-seen/out-of-bounds-*.case -o small.case --time 30s
holds small.case '^n = 5$'
lanefuzz 2 minimize target passing.case -o small.case

lanefuzz 0 fuzz target --target poison -o clean --time 2s --seed 1 -j 1 --unguided --node here
run 0 "$LANEFUZZ" status clean
lanefuzz 1 fuzz target --target bugs -o failing --stop-on-finding --time 2m
lanefuzz 2 fuzz target --target absent -o absent

lanefuzz 0 report clean -o page.html
lanefuzz 2 report stored -o page.html

lanefuzz 0 corpus add corpus stored/crashes --expect
lanefuzz 0 replay target corpus
lanefuzz 0 corpus prune target stored/corpus -n
diff -r stored "$here/stored" || fail "a dry run has changed the corpus"
lanefuzz 2 corpus add corpus missing.case

run 2 "$LANEFUZZ" build -o built missing.cu
run 2 "$LANEFUZZ" init missing.cu
