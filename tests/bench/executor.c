// Times the executor beside serial C on the same data, and prints a Markdown table.
// Usage: executor FILE.ptx [ROW]
#include "executor/executor.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/random.h"
#include "executor/arithmetic/real.h"
#include "ptx/slots.h"
#include "require.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 128, LONG_SIDE = 256, ELEMENTS = LONG_SIDE * LONG_SIDE };
enum mode { SERIAL, BOUNDS, FULL_CHECKS };

static float a[ELEMENTS], b[ELEMENTS], got[ELEMENTS], want[ELEMENTS];
static uint16_t a_halves[ELEMENTS], b_halves[ELEMENTS]; // the same numbers, and B transposed

static void product(int n)
{
    for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++) {
            float sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[row * n + k] * b[k * n + column];
            want[row * n + column] = sum;
        }
}

static void multiply(int n)
{
    for (int i = 0; i < n; i++)
        want[i] = a[i] * b[i];
}

static void row_products(int n)
{
    for (int row = 0; row < n; row++) {
        float sum = 0;
        for (int i = row * n; i < (row + 1) * n; i++)
            sum += a[i] * b[i];
        want[row] = sum;
    }
}

static const struct workload {
    const char *title, *kernel;
    void (*serial)(int n);
    int n;
    uint32_t grid[2], block[2];
    bool takes_halves;
} WORKLOADS[] = {
    {"Naive 128 x 128 matrix product", "product", product, SIDE, {8, 8}, {16, 16}, false},
    {"The same, tiled in shared memory", "tiled_product", product, SIDE, {8, 8}, {16, 16}, false},
    {"256 x 256 matrix product by wgmma", "warpgroup_product", product, LONG_SIDE, {4, 4}, {128, 1}, true},
    {"2,048 products, blocks of 128", "multiply", multiply, 2048, {16, 1}, {128, 1}, false},
    {"2,048 products, blocks of 1", "multiply", multiply, 2048, {2048, 1}, {1, 1}, false},
    {"128 row sums, blocks of 128", "row_products", row_products, SIDE, {SIDE, 1}, {128, 1}, false},
    {"128 row sums, blocks of 2", "row_products", row_products, SIDE, {SIDE, 1}, {2, 1}, false},
    {"One thread", "multiply", multiply, 1, {1, 1}, {1, 1}, false},
};

static struct executor *executor;
static struct ptx_module *module;

// All that a run asks of the executor.
static void execute(const struct workload *workload, bool full_checks)
{
    static uint8_t edges[1024];
    static struct operands compares[1024];
    void *buffers[] = {workload->takes_halves ? (void *)a_halves : a,
                       workload->takes_halves ? (void *)b_halves : b, got};
    const size_t bytes = workload->takes_halves ? sizeof got : SIDE * SIDE * sizeof *got;
    uint64_t addresses[] = {slot_start(1), slot_start(2), slot_start(3)};
    void *arguments[] = {(void *)&workload->n, &addresses[0], &addresses[1], &addresses[2]};
    struct error error;

    executor_begin_run(executor, &(struct executor_settings){
                                     .budget = ELEMENTS,
                                     .full_checks = full_checks,
                                     .feedback = {edges, COUNT_OF(edges), compares, COUNT_OF(compares)}});
    for (uint32_t i = 0; i < COUNT_OF(buffers); i++) {
        const size_t held = workload->takes_halves && buffers[i] != got ? sizeof a_halves : bytes;
        executor_set_slot(executor, i + 1, buffers[i], held);
        if (buffers[i] != got)
            executor_note_transfer(executor, &(struct executor_transfer){HOST_TIMELINE, 0, "upload",
                                                                         addresses[i], 0, held, false});
    }
    const struct executor_launch launch = {.kernel = ptx_find_function(module, workload->kernel),
                                           .grid = {workload->grid[0], workload->grid[1], 1},
                                           .block = {workload->block[0], workload->block[1], 1},
                                           .arguments = arguments,
                                           .timeline = 1};
    require(executor_launch(executor, &launch, &error), error.message);
    require(!executor_fault(executor), "a correct kernel faulted");
}

// The fastest of many batches, each long enough for the clock.
static double microseconds(const struct workload *workload, enum mode mode)
{
    double best = INFINITY;
    int repeats = 1;
    for (const double end = clock_seconds() + 0.3; clock_seconds() < end;) {
        const double start = clock_seconds();
        for (int i = 0; i < repeats; i++) {
            if (mode == SERIAL)
                workload->serial(workload->n);
            else
                execute(workload, mode == FULL_CHECKS);
        }
        const double seconds = clock_seconds() - start;
        best = MIN(best, seconds / repeats * 1e6);
        repeats *= seconds < 1e-4 ? 2 : 1;
    }
    return best;
}

static void measure(const struct workload *workload)
{
    memset(want, 0, sizeof want);
    const double serial = microseconds(workload, SERIAL);
    printf("| %s | %.2f ", workload->title, serial);
    for (enum mode mode = BOUNDS; mode <= FULL_CHECKS; mode++) {
        memset(got, 0, sizeof got);
        const double taken = microseconds(workload, mode);
        for (int i = 0; i < ELEMENTS; i++)
            require(fabsf(got[i] - want[i]) < 1e-3F, "a result differs from serial C");
        printf("| %.2f | %.1f ", taken, taken / serial);
    }
    puts("|");
}

// A number from 0 to 1 that a half holds.
static float draw(struct random *random, uint16_t *half)
{
    *half = (uint16_t)real_pack(PTX_F16, random_unit(random), RN);
    return (float)real_unpack(PTX_F16, *half, 0);
}

int main(int count, char **arguments)
{
    struct error error;
    struct random random = {1};
    size_t length;
    require(count > 1, "name the PTX file");
    char *text = file_read(arguments[1], PTX_MAX_BYTES, &length, &error);
    require(text && (module = ptx_parse(text, length, &error)), error.message);
    executor = executor_create();
    require(executor_load(executor, (const struct ptx_module *[]){module}, &(struct numbering){0}, 1, &error),
            error.message);
    for (int i = 0; i < ELEMENTS; i++) {
        a[i] = draw(&random, &a_halves[i]);
        b[i] = draw(&random, &b_halves[i % LONG_SIDE * LONG_SIDE + i / LONG_SIDE]);
    }

    puts("| Kernel | Serial C, us | Bounds checks, us | Ratio | All checks, us | Ratio "
         "|\n|---|---|---|---|---|---|");
    for (size_t i = 0; i < COUNT_OF(WORKLOADS); i++)
        if (count == 2 || strstr(WORKLOADS[i].title, arguments[2]))
            measure(&WORKLOADS[i]);
    executor_destroy(executor);
    ptx_module_destroy(module);
    free(text);
    return 0;
}
