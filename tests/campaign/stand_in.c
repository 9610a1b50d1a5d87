// Speaks the wire as a built target does, but has no kernels: each of its targets acts out one behaviour. So
// the verifier, the minimizer and triage are tested on all back ends, with or without a GPU.
#include "stand_in.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "protocol/wire.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static struct request request;
static struct verdict verdict;
static struct platform platform;

static union number draw_from(const char *name, struct range range)
{
    const struct value *given = input_find(&request.input, name);
    struct value *value = &verdict.drawn.values[verdict.drawn.count++];
    *value = (struct value){.range = range,
                            .number = given ? range_fit(&range, given->number) : range_simplest(&range)};
    TEXT_SET(value->name, "%s", name);
    return value->number;
}

static int64_t draw(const char *name, int64_t lo, int64_t hi)
{
    return draw_from(name, (struct range){VALUE_INT, .lo.integer = lo, .hi.integer = hi}).integer;
}

static void fail_if(bool condition, enum finding_kind kind)
{
    if (!condition || verdict.outcome != OUTCOME_PASS)
        return;
    verdict.outcome = OUTCOME_FINDING;
    verdict.finding = (struct finding){.kind = kind, .place = {"kernel", "kernel.cu", 7}};
    TEXT_SET(verdict.finding.headline, "on %s", backend_name(platform.backend));
}

static bool by_chance(double chance)
{
    static struct random random;
    if (!random.state)
        random.state = hash_mix((uint64_t)lseek(SEED_DESCRIPTOR, 1, SEEK_CUR));
    return random_unit(&random) < chance;
}

// What n asks for happens on one stage.
static void stages(void)
{
    const int64_t n = draw("n", 0, 9);
    const bool on_cpu = platform.backend == BACKEND_CPU, unmodified = platform.backend == BACKEND_UNMODIFIED;
    fail_if(n == 1, on_cpu && request.full_checks ? KIND_RACE : KIND_MISMATCH);
    fail_if(n == 2 && !unmodified, KIND_OUT_OF_BOUNDS);
    fail_if(n == 3 && !unmodified, on_cpu ? KIND_MISMATCH : KIND_LAUNCH_ERROR);
    fail_if(n == 8 && text_equal(platform.variant, "debug"), KIND_OUT_OF_BOUNDS);
    if (n == 4 && unmodified)
        raise(SIGTRAP);
    if (n == 5 && on_cpu)
        clock_sleep(60);
    if (n == 6 && on_cpu) {
        verdict.outcome = OUTCOME_ERROR;
        error_set(&verdict.error, "no wgmma");
    }
    if (n == 7)
        _exit(3);
}

static void remainder_of_eight(void)
{
    const int64_t size = draw("size", 1, 100000);
    fail_if(size == 1, KIND_ASSERT);
    fail_if(size > 100 && size % 8 == 4, KIND_MISMATCH);
}

static void multiple_of_seven(void)
{
    const int64_t size = draw("size", 1, 100000);
    fail_if(size > 1000 && size % 7 == 3, KIND_MISMATCH);
}

static void large_product(void)
{
    const int64_t rows = draw("rows", 1, 1000), columns = draw("columns", 1, 1000);
    fail_if(rows * columns > 65535, KIND_MISMATCH);
}

static void tall(void)
{
    const int64_t rows = draw("rows", 1, 4096), columns = draw("columns", 1, 4096);
    fail_if(rows > 3 * columns, KIND_MISMATCH);
}

static void padded(void)
{
    const int64_t rows = draw("rows", 1, 4096), columns = draw("columns", 1, 4096);
    fail_if(rows * (columns + 1) > 12288, KIND_MISMATCH);
}

static void equal_pair(void)
{
    const int64_t a = draw("a", 1, 5000), b = draw("b", 1, 5000);
    fail_if(a > 40 && b == a + 1, KIND_MISMATCH);
}

static void signed_and_real(void)
{
    const int64_t offset = draw("offset", -1000, 1000);
    const double x = draw_from("x", (struct range){VALUE_REAL, .lo.real = -100, .hi.real = 100}).real;
    fail_if(offset < -20 && x > 2.3 && x != (int)x && request.input.conditions.poison == POISON_ZERO,
            KIND_MISMATCH);
}

static void uneven_block(void)
{
    draw("size", 1, 4096);
    const int64_t threads = draw("block.x", 1, 1024);
    fail_if(threads & (threads - 1), KIND_MISMATCH);
}

static void ragged_grid(void)
{
    const int64_t size = draw("size", 1, 4096), channels = draw("channels", 1, 8),
                  threads = draw("block.x", 1, 1024);
    fail_if(draw("extra", 0, 8) > 0 || size * channels % threads != 0, KIND_OUT_OF_BOUNDS);
}

// Small inputs fail too, but hardly ever.
static void flaky(void)
{
    fail_if(by_chance(draw("size", 1, 10000) >= 64 ? 0.3 : 0.01), KIND_MISMATCH);
}

static void scheduled(void)
{
    fail_if(draw("size", 1, 100) > 1 && (request.input.conditions.schedule % 3 != 0 || by_chance(0.05)),
            KIND_MISMATCH);
}

static void streams(void)
{
    fail_if(draw("size", 1, 100) > 1 && !request.input.conditions.serial_streams, KIND_RACE);
}

static void overrun(void)
{
    const bool harmless =
        platform.backend == BACKEND_UNMODIFIED && request.input.conditions.neighbours == NEIGHBOURS_ZERO;
    fail_if(draw("size", 1, 100) > 1 && !harmless,
            platform.backend == BACKEND_UNMODIFIED ? KIND_MISMATCH : KIND_OUT_OF_BOUNDS);
}

static void after_larger(void)
{
    static int64_t largest;
    const int64_t size = draw("size", 1, 10000);
    fail_if(size >= 5 && size < largest, KIND_MISMATCH);
    largest = MAX(largest, size);
}

static void first_call(void)
{
    static int calls;
    fail_if(draw("size", 1, 1000) >= 10 && calls == 0, KIND_MISMATCH);
    calls++;
}

// As with a counter on the device that nobody resets.
static void from_call(int first_failure)
{
    static int calls;
    calls++;
    fail_if(draw("size", 1, 1000) >= 10 && calls >= first_failure, KIND_MISMATCH);
}

static void from_second_call(void)
{
    from_call(2);
}

static void from_thirtieth_call(void)
{
    from_call(30);
}

// Each bit of n leads to an edge.
static void covering(void)
{
    verdict.coverage[0] = (uint64_t)draw("n", 0, 255);
    fail_if(verdict.coverage[0] == 255, KIND_MISMATCH);
    if (verdict.coverage[0] == 254)
        verdict_warn(&verdict,
                     &(struct finding){.kind = KIND_IMPRECISE, .headline = "<rounding> & \x1b[31m"});
    if (verdict.coverage[0] == 253)
        verdict.outcome = OUTCOME_DISCARDED;
}

#define TARGET(function) .name = #function, .run = function
static const struct {
    const char *name;
    void (*run)(void);
} targets[] = {
    {TARGET(stages)},
    {TARGET(remainder_of_eight)},
    {TARGET(multiple_of_seven)},
    {TARGET(large_product)},
    {TARGET(tall)},
    {TARGET(padded)},
    {TARGET(equal_pair)},
    {TARGET(signed_and_real)},
    {TARGET(uneven_block)},
    {TARGET(ragged_grid)},
    {TARGET(flaky)},
    {TARGET(scheduled)},
    {TARGET(streams)},
    {TARGET(overrun)},
    {TARGET(after_larger)},
    {TARGET(first_call)},
    {TARGET(from_second_call)},
    {TARGET(from_thirtieth_call)},
    {TARGET(covering)},
};

int main(int argc, char **argv)
{
    if (argc < 4 || !text_equal(argv[1], "--lanefuzz") || !backend_parse(argv[3], &platform.backend))
        return 2;
    size_t chosen = 0;
    while (chosen < COUNT_OF(targets) && !(argv[4] && text_equal(targets[chosen].name, argv[4])))
        chosen++;
    TEXT_SET(platform.device, "%s",
             platform.backend == BACKEND_CPU ? "a stand-in executor" : "a stand-in GPU");
    TEXT_SET(platform.variant, "%s", text_ends_with(argv[0], ".debug") ? "debug" : "");
    struct greeting greeting = {chosen < COUNT_OF(targets), {"name one with --target"}, .platform = platform};
    TEXT_SET(greeting.target, "%s", greeting.ready ? argv[4] : "");

    FILE *requests = fdopen(WIRE_REQUESTS, "r"), *answers = fdopen(WIRE_ANSWERS, "w");
    bool open = wire_send_greeting(answers, &greeting) && greeting.ready;
    while (open && wire_receive_request(requests, &request, &greeting.error)) {
        verdict = (struct verdict){.drawn.conditions = request.input.conditions};
        targets[chosen].run();
        open = wire_send_verdict(answers, &verdict);
    }
    _exit(0);
}
