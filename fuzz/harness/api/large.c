#include "harness/api/large.h"

#include "base/lazy.h"
#include "base/text.h"
#include "harness/api/current.h"
#include "harness/sandbox/limits.h"
#include "harness/sandbox/sandbox.h"
#include "intercept/intercept.h"

// Of one core that makes data for a GPU, and later compares it.
static const double BYTES_A_SECOND = 1e9;

// A source outlives its buffer's name, and the plan.
struct filling {
    struct recipe recipe;
    struct perturbation perturbation;
    bool has_large_values;
    char name[VALUE_NAME_SIZE], data_name[VALUE_NAME_SIZE + 16];
};

_Static_assert(sizeof(struct filling) <= sizeof((struct lazy_source *)0)->context, "a source holds it");

// Sizes stand in for the arithmetic that a trace cannot see: in closed code, or far along in a loop.
static void trace_size(int64_t size, bool is_in_bytes)
{
    for (int is_signed = 1; is_signed >= 0; is_signed--)
        calculations_add(&current.verdict->calculations,
                         &(struct calculation){.site = 1 + 2 * is_in_bytes + is_signed,
                                               .kind = CALCULATION_SIZE,
                                               .is_signed = is_signed,
                                               .left = size},
                         NULL);
}

void large_note_buffer(int64_t count, size_t element_bytes)
{
    const size_t bytes = (size_t)count * element_bytes;
    if (current.plan.request->is_traced) {
        trace_size(count, false);
        trace_size((int64_t)bytes, true);
    }
    if (bytes < LAZY_LEAST_BYTES)
        return;
    current.is_large = true;
    limits_note_large();
    if (device_backend(intercept_device()) != BACKEND_CPU &&
        (double)bytes > BYTES_A_SECOND * limits_seconds_left())
        current_stop(OUTCOME_SLOW, "the input is too large for the time that the search has had so far");
}

void large_choose_sample(const struct buffer *buffer)
{
    enum { LEAST_SAMPLED_BYTES = 1 << 30 };
    if (buffer->bytes >= LEAST_SAMPLED_BYTES && buffer->role != LF_INPUT && !current.plan.keeps_whole_outputs)
        lazy_keep_only_sample(buffer->host_copy);
}

static void make_data(const void *context, size_t offset, void *to, size_t bytes)
{
    struct filling filling;
    memcpy(&filling, context, sizeof filling);
    filling.recipe.name = filling.data_name;
    const struct scalar *scalar = filling.recipe.scalar;
    data_fill_from(&filling.recipe, offset / scalar->bytes, to, bytes / scalar->bytes);
    perturb_input(&filling.perturbation, scalar, filling.name, filling.has_large_values,
                  offset / scalar->bytes, to, bytes / scalar->bytes);
}

void large_fill(struct buffer *buffer, const struct recipe *recipe)
{
    struct filling filling = {*recipe, current.plan.perturbation, buffer->items & ITEM_BIT(ITEM_LARGE_VALUES),
                              "", ""};
    TEXT_SET(filling.name, "%s", buffer->name);
    TEXT_SET(filling.data_name, "%s", recipe->name);
    struct lazy_source source = {.make = make_data};
    memcpy(source.context, &filling, sizeof filling);
    lazy_fill(buffer->host_copy, buffer->bytes, &source);
}

static void perturb_part(void *context, size_t offset, size_t bytes)
{
    const struct buffer *buffer = context;
    const size_t size = buffer->scalar->bytes;
    perturb_input(&current.plan.perturbation, buffer->scalar, buffer->name,
                  buffer->items & ITEM_BIT(ITEM_LARGE_VALUES), offset / size, buffer->host_copy + offset,
                  bytes / size);
}

void large_perturb_written(struct buffer *buffer)
{
    lazy_visit_written(buffer->host_copy, buffer->bytes, perturb_part, buffer);
}

void large_skip_reference(void)
{
    if (current.buffers.has_launched && current.plan.request->is_traced)
        sandbox_leave();
    if (!current.is_large || !current.buffers.has_launched || current.buffers.host_copy_asked_since_launch)
        return;
    device_synchronize(intercept_device());
    current_leave_if_stopped();
}
