#!/usr/bin/env bash
# Holds the source to the rules of docs/architecture.md. $1 is the device's library.
source "$ROOT/tests/lib.sh"

order="include base case protocol ptx executor device intercept oracle harness search reproduce campaign cli"

# includes FOLDER: prints "FILE INCLUDED" for each of the project's includes. A header and its source count as one.
includes() {
    (cd "$1" && grep -rHo --include='*.[ch]' '^#include "[^"]*"' -- *) | sed -E 's/\.[ch]:#include "/ /; s/(\.h)?"$//'
}

# upward_includes FOLDER: prints those that reach a later folder, or one that the order lacks.
upward_includes() {
    includes "$1" | awk -v order="$order" '
        BEGIN { for (i = split(order, names); i > 0; i--) rank[names[i]] = i; rank["lanefuzz"] = 1 }
        { split($1, from, "/"); split($2, to, "/") }
        !(from[1] in rank) || !(to[1] in rank) || rank[to[1]] > rank[from[1]] || $2 ~ /\.\./'
}

has_no_cycle() {
    includes "$1" | tsort >/dev/null
}

# First on a tree that breaks both rules.
mkdir -p broken/base broken/cli
echo '#include "cli/b.h"' >broken/base/a.c
echo '#include "base/a.h"' >broken/cli/b.c
[[ $(upward_includes broken) == "base/a cli/b" ]] || fail "an upward include goes unseen"
if has_no_cycle broken 2>/dev/null; then fail "a cycle goes unseen"; fi

(($(includes "$ROOT/fuzz" | wc -l) > 100)) || fail "the includes were not read"
upward_includes "$ROOT/fuzz" | tee upward
[[ ! -s upward ]] || fail "a folder includes one that comes after it"
has_no_cycle "$ROOT/fuzz" || fail "files include each other"

# The parser jumps only within its own frames, out of a syntax error.
grep -rlE --exclude-dir=parse 'longjmp *\(' "$ROOT/fuzz" >jumping
holds jumping /harness/sandbox/
# What calls the user's code may jump out of it: the sandbox from a target, and a persistent program from exit.
if grep -vE '/harness/(sandbox/|preload/persistent.c)' jumping; then fail "only the callers of the user's code may jump"; fi

# Tables of pointers are writable only until they have been relocated. The sanitizers add symbols of their own.
objdump -t "$1" | grep -v -e __odr_asan >symbols
holds symbols ' O .*\.data\.rel\.ro.* cpu_backend$'
if grep -E ' (O )? *(\.t?bss|\.t?data|\*COM\*)' symbols | grep -Ev '\.data\.rel\.ro| d  '; then
    fail "the device has mutable state outside its object"
fi
