#!/usr/bin/env bash
# Suppression files are read as people save them, and a bad line is named.
source "$ROOT/tests/programs/lib.sh"
options=(--suppressions known)

while read -r text; do
    printf '%b' "$text" >known
    check 0 suppressed race 0
    field suppressed.0.suppression 'race:legacy_\*'
    field suppressed.0.line 2
    field suppressed.0.count 1
done <<'END'
\xef\xbb\xbf# known\r\nrace:legacy_*\r\n
\r  Race : legacy_* \t
\nrace:legacy_* # the vendor knows\n\n
END

while IFS='|' read -r text message; do
    printf '%b' "$text" >known
    run 2 "$LANEFUZZ" run --suppressions known -- "$built/suppressed" race 0
    holds stderr "$message"
    lacks stdout first
done <<'END'
# known\nrase:legacy|known:2: "rase" is no kind .* race
unchecked:*|known:1: "unchecked" is no kind
race legacy|known:1: "race legacy" is not KIND:PATTERN
\n\nrace: # all|known:3: "race:" is not KIND:PATTERN
\xff\xfer\0a\0|known holds zero bytes, .*UTF-8
END
run 2 "$LANEFUZZ" run --suppressions missing -- "$built/suppressed" race 0
holds stderr missing
run 2 "$LANEFUZZ" run --suppressions /dev/null --suppressions /dev/null -- "$built/suppressed" race 0
holds stderr twice

# Nothing is suppressed unasked.
run 1 env 'LANEFUZZ_SUPPRESSIONS=*:*' "$LANEFUZZ" run --backend cpu -- "$built/suppressed" race 0
