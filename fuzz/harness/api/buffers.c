#include "harness/api/buffers.h"

#include "base/host.h"
#include "base/lazy.h"
#include "base/text.h"
#include "harness/api/current.h"
#include "harness/api/items.h"
#include "harness/api/large.h"
#include "harness/api/side_stream.h"
#include "harness/api/structured.h"
#include "harness/sandbox/limits.h"
#include "harness/sandbox/sandbox.h"
#include "intercept/intercept.h"
#include "oracle/items.h"

#include <fenv.h>
#include <inttypes.h>

struct buffer *buffers_list(size_t *count)
{
    *count = current.buffers.count;
    return current.buffers.list;
}

uint8_t buffers_host_poison(void)
{
    // The first makes a huge number in every floating type. The last makes a small one, which does not
    // swallow what a reference adds to it.
    static const uint8_t bytes[POISON_COUNT] = {
        [POISON_ONES] = 0x7b, [POISON_ZERO] = 0x6d, [POISON_MIXED] = 0x3c};
    return bytes[current.plan.poison];
}

static void write_sent(struct buffer *buffer)
{
    device_write(intercept_device(), buffer->device, buffer->sent.bytes, buffer->bytes);
    buffer->has_data = true;
    if (current.is_on_side_stream)
        side_stream_deliver();
}

static void send(struct buffer *buffer)
{
    if (current.plan.perturbation.kind == PERTURB_INPUTS)
        large_perturb_written(buffer);
    store_copy(&buffer->sent, buffer->host_copy, buffer->bytes);
    write_sent(buffer);
}

static void fill(struct buffer *buffer, struct recipe recipe)
{
    const struct conditions *conditions = &current.plan.request->input.conditions;
    recipe.scalar = buffer->scalar;
    recipe.name = recipe.name ? recipe.name : buffer->name;
    recipe.seed = conditions->seed;
    recipe.pattern = conditions->pattern;
    perturb_recipe(&current.plan.perturbation, &recipe);
    if (buffer->role == LF_INOUT && scalar_is_floating(buffer->scalar))
        current.largest_inout = MAX(current.largest_inout, (double)MAX(-recipe.lo, recipe.hi));
    const size_t count = buffer->bytes / buffer->scalar->bytes;
    if (lazy_holds(buffer->host_copy, buffer->bytes)) {
        large_fill(buffer, &recipe);
        send(buffer);
    } else if (current.plan.perturbation.kind == PERTURB_INPUTS) {
        data_fill(&recipe, buffer->host_copy, count);
        send(buffer);
    } else {
        store_fill(&buffer->sent, &recipe, buffer->host_copy, count);
        write_sent(buffer);
    }
}

// No item changes what the target has asked for.
static void fill_as_asked(struct buffer *buffer, struct recipe recipe)
{
    buffer->items &= ~DATA_ITEMS;
    buffer->has_asked_data = true;
    fill(buffer, recipe);
}

static void give_first_contents(struct buffer *buffer)
{
    if (buffer->role == LF_INPUT || buffer->role == LF_INOUT) {
        fill(buffer, recipe_by_default(buffer->scalar, &current.plan.request->input.conditions, buffer->items,
                                       buffer->bytes / buffer->scalar->bytes));
        return;
    }
    if (buffer->role == LF_OUTPUT && current.plan.output_poison != current.plan.poison)
        device_write(intercept_device(), buffer->device,
                     lazy_set(buffer->host_copy, poison_byte(current.plan.output_poison), buffer->bytes),
                     buffer->bytes);
    lazy_set(buffer->host_copy, buffers_host_poison(), buffer->bytes);
}

static void check_new_buffer(const char *name, int64_t count, size_t element_bytes, bool is_result)
{
    current_check_name(name, "");
    for (size_t i = 0; !is_result && i < current.buffers.count; i++)
        if (text_equal(current.buffers.list[i].name, name))
            current_stop(OUTCOME_ERROR, "two buffers are named \"%s\"; rename one", name);
    if (current.buffers.count == MAX_BUFFERS)
        current_stop(OUTCOME_ERROR, "\"%s\" is one buffer too many: a target may make %d", name, MAX_BUFFERS);
    if (count < 0)
        current_stop(OUTCOME_ERROR, "the buffer \"%s\" has %" PRId64 " elements; did its count overflow?",
                     name, count);
    if ((uint64_t)count > INT64_MAX / element_bytes)
        current_stop(OUTCOME_SLOW, "the buffer \"%s\" of %" PRId64 " elements is too large", name, count);
}

static struct buffer *create(enum lf_role role, const struct scalar *scalar, const char *type,
                             size_t element_bytes, const char *name, int64_t count,
                             const struct tensor_rules *rules)
{
    check_new_buffer(name, count, element_bytes, rules && rules->is_result);
    large_note_buffer(count, element_bytes);
    struct buffer *buffer = &current.buffers.list[current.buffers.count];
    *buffer = (struct buffer){
        .type = type,
        .scalar = scalar,
        .role = role,
        .element_bytes = element_bytes,
        .bytes = (size_t)count * element_bytes,
        .tensor = rules,
        .sent = buffer->sent,
        .fetched = buffer->fetched,
        .edited = buffer->edited,
        .wanted = buffer->wanted,
        .spans = {.items = buffer->spans.items, .capacity = buffer->spans.capacity},
    };
    memcpy(buffer->name, name, strlen(name) + 1);
    items_choose(buffer);
    uint8_t *start = device_buffer_create(
        intercept_device(), &(struct buffer_label){name, type, element_bytes, buffer->lead_bytes},
        buffer->lead_bytes + buffer->bytes);
    current_leave_if_stopped();
    buffer->device = start + buffer->lead_bytes;
    buffer->host_copy = host_copy_create(current.buffers.count, buffer->bytes, current.plan.placement);
    if (!buffer->host_copy)
        current_stop(current.is_large ? OUTCOME_SLOW : OUTCOME_ERROR,
                     "there is no host memory or address space for the %zu bytes of \"%s\"; see ulimit -v",
                     buffer->bytes, name);
    current.buffers.count++;
    limits_note_growth(buffer->bytes);
    large_choose_sample(buffer);
    return buffer;
}

struct buffer *buffers_add(enum lf_role role, const struct scalar *scalar, const char *type,
                           size_t element_bytes, const char *name, int64_t count,
                           const struct tensor_rules *rules)
{
    struct buffer *buffer = create(role, scalar, type, element_bytes, name, count, rules);
    give_first_contents(buffer);
    return buffer;
}

void *lf_impl_buffer(enum lf_role role, enum lf_scalar scalar, const char *type, size_t element_bytes,
                     const char *name, int64_t count)
{
    return buffers_add(role, scalar_of(scalar), type, element_bytes, name, count, NULL)->device;
}

void *structured_input(const char *type, size_t element_bytes, const char *name, int64_t count,
                       struct recipe recipe)
{
    struct buffer *buffer = create(LF_INPUT, recipe.scalar, type, element_bytes, name, count, NULL);
    fill_as_asked(buffer, recipe);
    return buffer->device;
}

void structured_refuse(const struct error *error)
{
    current_stop(OUTCOME_ERROR, "%s", error->message);
}

static struct buffer *find(const char *call, const void *pointer)
{
    const size_t count = current.buffers.count;
    for (size_t i = 0; i < count; i++)
        if ((uintptr_t)pointer - (uintptr_t)current.buffers.list[i].device <= current.buffers.list[i].bytes)
            return &current.buffers.list[i];
    size_t index;
    if (host_copy_find(pointer, &index) && index < count)
        current_stop(OUTCOME_ERROR, "%s was given the host copy of \"%s\"; give it the buffer's own pointer",
                     call, current.buffers.list[index].name);
    current_stop(OUTCOME_ERROR,
                 "%s was given a pointer into no buffer; it needs one from lf_input, lf_output, lf_inout or "
                 "lf_scratch in this run, at most one past the end",
                 call);
}

static size_t offset_in(const struct buffer *buffer, const void *pointer)
{
    return (uintptr_t)pointer - (uintptr_t)buffer->device;
}

void *lf_impl_host(const void *p)
{
    struct buffer *buffer = find("lf_host", p);
    large_skip_reference();
    buffer->host_copy_was_asked = current.buffers.host_copy_asked_since_launch = true;
    return buffer->host_copy + offset_in(buffer, p);
}

void lf_fill(const void *p, long double lo, long double hi)
{
    struct buffer *buffer = find("lf_fill", p);
    const uint32_t targets_rounding = host_begin_rounding(FE_TONEAREST);
    const bool has_numbers = scalar_narrow_range(buffer->scalar, &lo, &hi);
    host_end_rounding(targets_rounding);
    if (!has_numbers)
        current_stop(OUTCOME_ERROR, "lf_fill cannot fill \"%s\": no %s lies in its range, from %Lg to %Lg",
                     buffer->name, buffer->type, lo, hi);
    fill_as_asked(buffer, (struct recipe){.lo = lo, .hi = hi});
}

void lf_upload(const void *p)
{
    send(find("lf_upload", p));
    current.uploads++;
    if (current.plan.on_upload)
        current.plan.on_upload(__builtin_return_address(0));
    current_watch_host_rounding();
}

void lf_tolerance(const void *p, double rel, double abs)
{
    struct buffer *buffer = find("lf_tolerance", p);
    if (!(rel >= 0 && abs >= 0))
        current_stop(OUTCOME_ERROR, "the tolerance of \"%s\" is rel %g and abs %g; both must be 0 or more",
                     buffer->name, rel, abs);
    buffer->tolerance_is_given = true;
    buffer->tolerance = (struct tolerance){.abs = abs, .rel = rel};
}

static void add_span(const char *call, const void *p, int64_t count, size_t element_bytes, bool is_ignored)
{
    struct buffer *buffer = find(call, p);
    const size_t offset = offset_in(buffer, p), room = (buffer->bytes - offset) / element_bytes;
    if ((uint64_t)count > room)
        current_stop(OUTCOME_ERROR,
                     "%s was given %" PRId64 " elements of \"%s\", which has %zu from there on", call, count,
                     buffer->name, room);
    if (!is_ignored && (offset % buffer->scalar->bytes || element_bytes % buffer->scalar->bytes))
        current_stop(OUTCOME_ERROR, "%s was given parts of the numbers in \"%s\"; give it a pointer to %s",
                     call, buffer->name, buffer->type);
    ARRAY_PUSH(buffer->spans, (struct span){offset, count, element_bytes, is_ignored});
}

void lf_impl_ignore(const void *p, int64_t count, size_t element_bytes)
{
    add_span("lf_ignore", p, count, element_bytes, true);
}

void lf_impl_unordered(const void *p, int64_t count, size_t element_bytes)
{
    add_span("lf_unordered", p, count, element_bytes, false);
}

const uint8_t *buffers_read(struct buffer *buffer)
{
    const size_t bytes = buffer->lead_bytes + buffer->bytes;
    const uint8_t *start;
    if (current.is_on_side_stream && buffer->role != LF_INPUT) {
        side_stream_fetch(buffer, store_provide(&buffer->fetched, bytes));
        start = buffer->fetched.bytes;
    } else {
        start = device_read(intercept_device(), buffer->device - buffer->lead_bytes, bytes);
    }
    return start ? start + buffer->lead_bytes : NULL;
}

void *lf_impl_result(const void *p)
{
    enum { ALIGNMENT = 64 };
    struct buffer *buffer = find("lf_result", p);
    large_skip_reference();
    const void *got = buffers_read(buffer);
    device_synchronize(intercept_device());
    // After a fault the results are void, and the target's checks could only mislead.
    if (device_report(intercept_device())->finding.kind != KIND_NONE ||
        device_report(intercept_device())->must_stop)
        sandbox_leave();
    // Earlier copies stay as they were, and a loop that asks for each element makes only one.
    if (!buffer->result || memcmp(buffer->result, got, buffer->bytes) != 0) {
        uint8_t *room = arena_allocate(&current.buffers.results, buffer->bytes + ALIGNMENT, 1);
        buffer->result = memcpy(room + -(uintptr_t)room % ALIGNMENT, got, buffer->bytes);
    }
    buffer->result_was_asked = true;
    return buffer->result + offset_in(buffer, p);
}

void buffers_before_launch(void)
{
    for (size_t i = 0; !current.buffers.has_launched && i < current.buffers.count; i++) {
        struct buffer *buffer = &current.buffers.list[i];
        if (buffer->role != LF_INOUT || !buffer->host_copy_was_asked)
            continue;
        current.buffers.inout_was_exposed = true;
        buffer->was_uploaded_for_target =
            current.plan.upload_inouts && !lazy_equal(buffer->host_copy, buffer->sent.bytes, buffer->bytes);
        if (buffer->was_uploaded_for_target)
            send(buffer);
    }
    current.buffers.has_launched = true;
    current.buffers.host_copy_asked_since_launch = false;
}

bool buffers_reference_is_at_work(void)
{
    for (size_t i = 0; i < current.buffers.count; i++) {
        const struct buffer *buffer = &current.buffers.list[i];
        const size_t bytes = buffer->scalar->bytes;
        if (buffer->role == LF_OUTPUT && buffer->host_copy_was_asked && buffer->bytes > 0 &&
            scalar_is_filled_with(buffer->scalar, buffer->host_copy + buffer->bytes - bytes,
                                  buffers_host_poison()))
            return true;
    }
    return current.buffers.has_launched && current.buffers.host_copy_asked_since_launch;
}

size_t buffers_measure_work(void)
{
    const uint8_t poison = buffers_host_poison();
    size_t work = lazy_progress();
    for (size_t i = 0; i < current.buffers.count; i++) {
        const struct buffer *buffer = &current.buffers.list[i];
        work += buffer->bytes;
        const bool may_look = buffer->host_copy_was_asked && !lazy_holds(buffer->host_copy, buffer->bytes);
        for (size_t at = 0; may_look && at < buffer->bytes; at++)
            work += buffer->host_copy[at] != (buffer->has_data ? buffer->sent.bytes[at] : poison);
    }
    return work;
}

void buffers_release(void)
{
    for (size_t i = 0; i < current.buffers.count; i++) {
        host_copy_release(i);
        store_trim(&current.buffers.list[i].sent);
        store_trim(&current.buffers.list[i].fetched);
        store_trim(&current.buffers.list[i].edited);
    }
    arena_release(&current.buffers.results);
    current.buffers.count = 0;
    current.buffers.has_launched = current.buffers.host_copy_asked_since_launch =
        current.buffers.inout_was_exposed = false;
}
