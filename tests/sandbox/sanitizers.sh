#!/usr/bin/env bash
# The report of a host sanitizer that the target was built with is the finding.
source "$ROOT/tests/lib.sh"

cat >host.c <<'END'
#include <lanefuzz.h>
#include <stdlib.h>

LF_TARGET(overruns)
{
    volatile char *table = malloc(8);
    table[lf_int("n", 0, 8)] = 1;
    free((void *)table);
}

LF_TARGET(overflows)
{
    volatile int sum = 2147483640;
    sum += (int)lf_int("n", 0, 8);
}
END
run 0 "$LANEFUZZ" build -o host host.c -- -Xcompiler -fsanitize=address -Xcompiler -fsanitize=undefined \
    -Xcompiler -fno-sanitize=object-size

run 0 "$LANEFUZZ" replay host --target overruns --backend cpu --set n=7
run 1 "$LANEFUZZ" replay host --target overflows --backend cpu --set n=8 --json
verdict assert 'UndefinedBehaviorSanitizer: signed integer overflow.*host.c line=14'

run 1 "$LANEFUZZ" fuzz ./host --target overruns --backend cpu -o out --stop-on-finding
says '^assert: .*AddressSanitizer: heap-buffer-overflow'
says '#0 .*host.c:7'
says '#1 .*host.c:6'
holds out/crashes/assert-*.case '0 bytes (to the right of|after) 8-byte region'
