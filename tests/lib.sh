# shellcheck shell=bash
# What every shell test starts with. It leaves the test in an empty folder that is removed at the end.
#
# CTest sets LANEFUZZ (the program), TARGETS (the folder of built targets), ROOT (the source tree) and, for a
# test of each back end, BACKEND.
set -euo pipefail

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

need_gpu() {
    nvidia-smi -L 2>/dev/null | grep '^GPU' >/dev/null || skip "there is no GPU"
}

# run STATUS COMMAND...: the command must exit with STATUS. It leaves the files stdout and stderr. It gets no
# input, as it could otherwise swallow the table of a loop around it.
run() {
    local wanted=$1 status=0
    shift
    echo "\$ $*"
    "$@" </dev/null >stdout 2>stderr || status=$?
    cat stdout stderr
    [[ $status == "$wanted" ]] || fail "exit status $status instead of $wanted"
}

# holds FILE PATTERN: the file has a line that matches an extended regular expression.
holds() {
    (($# == 2)) || fail "holds takes one file and a pattern, not: $*"
    grep -Eq -- "$2" "$1" || fail "$1 lacks /$2/"
}

# lacks FILE PATTERN: the file exists, and has no such line.
lacks() {
    local status=0
    grep -Eq -- "$2" "$1" || status=$?
    ((status == 1)) || fail "$1 has /$2/, or cannot be read"
}

# The same for the last command's output, on either stream. Check a kind with `verdict`, not with these: they
# also match warnings, the target's name and whatever the target printed.
says() {
    grep -Eq -- "$1" stdout stderr || fail "the output lacks /$1/"
}

never_says() {
    lacks stdout "$1"
    lacks stderr "$1"
}

# Prints each scalar of the last command's JSON as a line PATH=VALUE, as in "warnings.0.kind=race". With
# the arguments -v keep_quotes=1, strings keep their quotes.
# shellcheck disable=SC2120 # The arguments are optional.
fields() {
    grep -Eo '"(\\.|[^"\\])*"|[][{},]|[^][{},:"[:space:]]+' stdout | awk "$@" -f "$ROOT/tests/fields.awk"
}

# field PATH PATTERN: the pattern matches the whole of that value, in the last command's JSON.
field() {
    fields | grep -Ex -- "${1//./\\.}=($2)" >/dev/null || fail "$1 is not /$2/"
}

# Joins the fields in which a finding describes itself into one line, leaving out those that echo the input.
finding_text() {
    awk '!/^(kind|case|ok|expect|signature|target|values|conditions|platform|warnings)[.=]/' | tr '\n' ' '
}

# verdict KIND [PATTERN]: the last command, a `replay --json` of one input, gave this kind, or one of "KIND|KIND".
# The pattern must match the finding's own text, which reads "headline=... function=... file=...".
verdict() {
    [[ $(fields | grep -c '^kind=') == 1 ]] || fail "the output is not the JSON of one input"
    field kind "$1"
    [[ $(fields | finding_text) =~ ${2:-} ]] || fail "the finding lacks /$2/"
}

# warning KIND [PATTERN]: the same for one of that input's warnings.
warning() {
    local index
    for index in $(fields | sed -En "s/^warnings\.([0-9]+)\.kind=($1)\$/\1/p"); do
        [[ ! $(fields | sed -n "s/^warnings\.$index\.//p" | finding_text) =~ ${2:-} ]] || return 0
    done
    fail "there is no $1 warning with /${2:-}/"
}

# eventually COMMAND...: it must succeed within a minute, or three on a GPU, where it waits for other tests to start CUDA.
eventually() {
    local tries=1200
    [[ ${BACKEND:-} != gpu ]] || tries=3600
    while ((tries-- > 0)); do
        "$@" && return
        sleep 0.05
    done
    find . -name '*log' -type f -exec tail -v {} +
    fail "never came true: $*"
}

# fuzz_until KIND FOLDER ARGUMENT...: as `run 1` of a campaign that is stopped once it has a crash file of that kind.
# It is for a bug that shows in several ways, where --stop-on-finding would stop at whichever is confirmed first.
fuzz_until() {
    local status=0
    "$LANEFUZZ" fuzz -o "$2" "${@:3}" </dev/null >stdout 2>stderr &
    eventually compgen -G "$2/crashes/$1-*.case"
    kill -INT $!
    wait $! || status=$?
    cat stdout stderr
    ((status == 1)) || fail "exit status $status instead of 1"
}

# list_verdicts SOURCE: each target has a comment "verdict: KIND [PATTERN]" over it or, if it passes with a
# warning, "warning: KIND [PATTERN]". Leaves the file verdicts, with a line "TARGET STATUS CHECK KIND [PATTERN]" for
# each, in which CHECK is one of those two functions.
list_verdicts() {
    sed -En '/^\/\/ (verdict|warning): /{N;s,// (verdict: pass|warning),0 \1,;s,^// ,1 ,;s,:,,;s,(.*)\nLF_TARGET\((.*)\),\2 \1,p}' \
        "$1" >verdicts
    [[ -s verdicts && $(wc -l <verdicts) == "$(grep -c '^LF_TARGET' "$1")" ]] || fail "a target has no verdict"
}

[[ ${BACKEND:-} != gpu ]] || need_gpu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
