#!/usr/bin/env bash
# A stored case that can no longer run as it was written has neither passed nor been fixed. See changing.cu.
source "$ROOT/tests/lib.sh"
cp "$TARGETS/changing" target

# rebuild [FILE]: a byte at its end makes it another build.
rebuild() {
    cp "${1:-target}" next
    printf x >>next
    mv next "${1:-target}"
}
fuzz() {
    run "$1" "$LANEFUZZ" fuzz target --target above_forty -o out --backend cpu "${@:2}"
}
replay() {
    run "$1" "$LANEFUZZ" replay target "${@:2}" --backend cpu
}
# is_stale CASE REASON
is_stale() {
    replay 2 "$1" --json --junit results.xml
    field outcome stale
    field ok false
    field error ".*$2.*"
    holds results.xml 'failures="0" errors="1"'
    holds results.xml '<error [^>]*stale case'
}

fuzz 1 --stop-on-finding --time 60s
cp out/crashes/*.case crash.case
EDIT=narrow is_stale crash.case 'n = 41 is out of range'
EDIT=rename is_stale crash.case 'never draws .+n.+; it draws count=1'
EDIT=assume is_stale crash.case 'discards this input'
EDIT=leave is_stale crash.case 'now returns before'
EDIT=unsupported replay 2 crash.case --json
field outcome unsupported
EDIT=fix replay 0 crash.case --json
field outcome passed

after() {
    printf '[case]\ntarget = above_forty\n[values]\nn = 1\n[earlier.1.values]\n%s\n' "$1" >after.case
}
after 'n = 65'
is_stale after.case 'earlier.1.: n = 65 is out of range'
after 'width = 9'
is_stale after.case 'earlier.1.: the target never draws .+width'
after 'n = 33'
EDIT=assume is_stale after.case earlier.1
after 'N = 33'
replay 0 after.case

# A target that is gone holds up no other case.
sed 's/^target = .*/target = above/' crash.case >gone.case
is_stale gone.case 'there is no target .+above'
replay 2 gone.case after.case
says '^2 cases in .*: 1 passed, 1 stale$'
EDIT=rename run 2 "$LANEFUZZ" triage target crash.case --backend cpu
says 'never draws "n"'

# A campaign keeps such a case, and tries it on each later build.
for edit in narrow rename assume; do
    rebuild
    EDIT=$edit fuzz 0 --time 0.1s
    says '^stale: out/stale/mismatch-'
    says '^0 findings and 1 stale case after'
    never_says '^fixed'
done
run 0 "$LANEFUZZ" status out --json
field stale.0.state stale
EDIT=assume fuzz 1 --time 0.1s --warnings-as-errors
rebuild
fuzz 1 --stop-on-finding --time 60s
cmp crash.case out/set-aside/mismatch-*.case
rebuild
EDIT=unsupported fuzz 1 --time 0.1s
says '^still open: '
says '^  not checked: .*cudaDeviceCanAccessPeer'
rebuild
EDIT=fix fuzz 0 --time 0.1s
says '^fixed: '

# A rebuild in the middle of a campaign ends it, before anything of the new build is stored.
is_running() {
    "$LANEFUZZ" status out | grep -q '^state  *running'
}
cp "$1" library.so
for file in target library.so; do
    EDIT=fix LIBRARY=./library.so "$LANEFUZZ" fuzz target --target above_forty -o out --backend cpu --time 100s >log 2>&1 &
    eventually is_running
    rebuild "$file"
    run 2 wait $!
    holds log "$file was rebuilt or removed while in use"
done
