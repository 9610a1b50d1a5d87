#include "harness/worker/leaks.h"

#include "base/clock.h"
#include "base/machine.h"
#include "base/memory.h"
#include "case/case_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_GROWTH_BYTES = 384 << 20, RUNS_BETWEEN_CHECKS = 128 };

static const uint64_t MOST_EARLY_GROWTH_BYTES = (uint64_t)4 << 30, MOST_CODE_BYTES = (uint64_t)4 << 30;
static const double SECONDS_BETWEEN_CHECKS = 0.02;

// A library such as cuBLAS takes hundreds of mebibytes at its first use, and would again in a fresh process.
static void note_growth(struct leak_check *check, uint64_t bytes, double compile_seconds)
{
    if (check->runs == 1)
        check->first_bytes = bytes;
    else if (compile_seconds != check->compile_seconds && bytes > check->last_bytes)
        check->code_bytes = MIN(check->code_bytes + bytes - check->last_bytes, MOST_CODE_BYTES);
    check->last_bytes = bytes;
    check->compile_seconds = compile_seconds;
}

bool leaks_are_too_large(struct leak_check *check, double compile_seconds)
{
    const double now = clock_seconds_of(CLOCK_MONOTONIC_COARSE); // which is quicker to read
    if (++check->runs % RUNS_BETWEEN_CHECKS != 0 && now < check->next_time)
        return false;
    check->next_time = now + SECONDS_BETWEEN_CHECKS;
    // A new descriptor is the lowest that is free, so it also counts the open files.
    const int lowest = open("/", O_RDONLY | O_CLOEXEC);
    if (lowest < 0)
        return errno == EMFILE;
    close(lowest);
    const uint64_t bytes = machine_private_bytes();
    note_growth(check, bytes, compile_seconds);
    // A case and its earlier inputs must meet the same process, however large they are.
    if (check->runs <= CASE_MAX_EARLIER + 1 && bytes < check->first_bytes + MOST_EARLY_GROWTH_BYTES)
        return false;
    struct rlimit files;
    return bytes > check->first_bytes + check->code_bytes + MOST_GROWTH_BYTES ||
           (getrlimit(RLIMIT_NOFILE, &files) == 0 && (rlim_t)lowest > files.rlim_cur / 2);
}
