# shellcheck shell=bash
# What the tests of the release share. See README.md.
source "$ROOT/tests/lib.sh"

here=$ROOT/tests/release
cp "$TARGETS/release" target
cp -r "$here/stored" .
export RELEASE_NOTES=$PWD/notes

# missing NAME FILE: prints the lines of pinned/NAME.txt that the file lacks.
missing() {
    LC_ALL=C comm -23 <(LC_ALL=C sort -u "$here/pinned/$1.txt") <(LC_ALL=C sort -u "$2")
}

# pinned NAME FILE: the file has every line that the release gave. It may have more.
pinned() {
    [[ -z ${RECORD:-} ]] || LC_ALL=C sort -u "$2" >"$here/pinned/$1.txt"
    [[ -s $here/pinned/$1.txt && -s $2 ]] || fail "there is nothing to compare for $1"
    [[ -z $(missing "$1" "$2") ]] || fail "the release also gave these lines of $1.txt:"$'\n'"$(missing "$1" "$2")"
}

# meaning CASE: replays the case, and prints its verdict, its input, and what the target was given.
meaning() {
    : >notes
    "$LANEFUZZ" replay target "$1" --backend "${BACKEND:-cpu}" --json >stdout || (($? == 1)) || fail "$1 does not run"
    { fields | grep -E '^(kind|ok|expect|signature|target|values|conditions)[.=]' && cat notes; } | sed "s|^|$1: |"
}
