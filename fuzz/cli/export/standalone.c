// The harness API for an exported case: fixed values on the plain CUDA runtime, with none of lanefuzz's
// checks. It exits with 0 if the results are right, 1 if they are not or CUDA reports an error, and 2 if it
// cannot run.
#include "cli/export/standalone.h"

#include "base/text.h"
#include "harness/api/structured.h"

#include <stdarg.h>

const struct exported_run *standalone_run;
bool standalone_delays_inputs;
static void (*target)(void);

void standalone_exit(int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(code);
}

void lf_impl_register(const char *name, void (*function)(void))
{
    if (text_equal(name, exported_target))
        target = function;
}

void lf_impl_discard(const char *condition)
{
    standalone_exit(2, "the target discards this input: %s", condition);
}

void structured_refuse(const struct error *error)
{
    standalone_exit(2, "%s", error->message);
}

void lf_accept(unsigned items)
{
    (void)items;
}

void lf_impl_pass(void)
{
}

void lf_impl_fail(const char *file, int line, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    standalone_exit(1, "%s:%d: %s", file, line, message);
}

static long double number_of(const char *name, const char *suffix, long double otherwise)
{
    for (const struct exported_value *value = standalone_run->values; value->name; value++)
        if (text_starts_with(value->name, name) && text_equal(value->name + strlen(name), suffix))
            return value->number;
    return otherwise;
}

int64_t lf_int(const char *name, int64_t lo, int64_t hi)
{
    (void)hi;
    return (int64_t)number_of(name, "", lo);
}

int64_t lf_size(const char *name, int64_t lo, int64_t hi)
{
    return lf_int(name, lo, hi);
}

int64_t lf_pow2(const char *name, int64_t lo, int64_t hi)
{
    return lf_int(name, lo, hi);
}

int64_t lf_multiple(const char *name, int64_t lo, int64_t hi, int64_t step)
{
    (void)step;
    return lf_int(name, lo, hi);
}

double lf_real(const char *name, double lo, double hi)
{
    (void)hi;
    return (double)number_of(name, "", lo);
}

dim3 lf_block(const char *name, int rank)
{
    (void)rank;
    return (dim3){(unsigned)number_of(name, ".x", 1), (unsigned)number_of(name, ".y", 1),
                  (unsigned)number_of(name, ".z", 1)};
}

dim3 lf_block_up_to(const char *name, int rank, int max_threads)
{
    (void)max_threads;
    return lf_block(name, rank);
}

static unsigned blocks_over(const char *name, const char *suffix, int64_t extent, unsigned threads)
{
    return (unsigned)((extent > 0 ? (extent - 1) / threads : 0) + 1 + (int64_t)number_of(name, suffix, 0));
}

dim3 lf_grid_over(const char *name, dim3 block, int64_t nx, int64_t ny, int64_t nz)
{
    return (dim3){blocks_over(name, ".extra_x", nx, block.x), blocks_over(name, ".extra_y", ny, block.y),
                  blocks_over(name, ".extra_z", nz, block.z)};
}

// The build links with --wrap=main, since the code under test may have a main of its own.
int __wrap_main(void)
{
    const cudaError_t start = cudaFree(NULL);
    if (start != cudaSuccess)
        standalone_exit(2, "cannot use a GPU: %s", cudaGetErrorString(start));
    if (!target)
        standalone_exit(2, "there is no LF_TARGET(%s)", exported_target);
    size_t wrong = 0;
    for (standalone_run = exported_runs; standalone_run < exported_runs + exported_run_count;
         standalone_run++) {
        const int rounds = standalone_run->conditions.items[ITEM_SIDE_STREAM].amount ? 2 : 1;
        wrong = 0;
        for (int round = 0; round < rounds; round++) {
            standalone_delays_inputs = round == 0;
            target();
            wrong += standalone_finish_buffers();
        }
    }
    puts(wrong ? "the results are wrong"
               : "no wrong result and no CUDA error; compute-sanitizer may see more");
    return wrong > 0;
}
