// The source of lib/lanefuzz/program-target.
#include <lanefuzz.h>

void lf_run_program(void);

LF_TARGET(program)
{
    lf_run_program();
}
