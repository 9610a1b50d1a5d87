#!/usr/bin/env bash
# Code in the user's libraries is the target's too.
source "$ROOT/tests/lib.sh"

cat >static.c <<'END'
typedef int quad __attribute__((vector_size(16)));
int first_of_quad(const int *numbers) { return (*(const volatile quad *)numbers)[0]; }
END
cat >shared.c <<'END'
#include <stdlib.h>
void refuse(void) { exit(2); }
END
cat >target.c <<'END'
#include <lanefuzz.h>
int first_of_quad(const int *numbers);
void refuse(void);

// The host copy is not aligned for vectors at first, so this crashes and is run again.
LF_TARGET(reads_vectors)
{
    int *in = lf_input(int, "in", lf_size("n", 5, 5));
    lf_check(first_of_quad(lf_host(in)) == *lf_host(in), "they differ");
}

LF_TARGET(exits)
{
    if (lf_size("n", 5, 5))
        refuse();
}
END
cc -O2 -fPIC -c static.c
ar rc libstatic.a static.o
cc -fPIC -shared -o libshared.so shared.c
run 0 "$LANEFUZZ" build -o target target.c -- -L. -lstatic -lshared -Xlinker "-rpath=$PWD"

run 0 "$LANEFUZZ" replay target --target reads_vectors --backend cpu --set n=5
run 1 "$LANEFUZZ" replay target --target exits --backend cpu --set n=5 --json
verdict assert 'called exit\(2\)'
