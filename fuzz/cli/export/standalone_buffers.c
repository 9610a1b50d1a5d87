// An exported case's buffers: plain allocations that hold the same data as under lanefuzz, and a plain
// comparison.
#include "cli/export/standalone.h"

#include "base/memory.h"
#include "base/text.h"
#include "harness/api/structured.h"
#include "oracle/items.h"

#include <unistd.h>

enum { HOST_POISON = 0x7b, DELAY_MICROSECONDS = 100000 };

struct unordered {
    size_t offset, count, element_bytes;
};

struct buffer {
    const char *name;
    const struct scalar *scalar;
    enum lf_role role;
    size_t count;      // of scalars
    size_t lead_bytes; // before an offset view
    uint8_t *device, *host_copy, *result;
    bool *ignored; // by scalar
    bool has_tolerance, host_copy_was_asked, result_was_asked;
    double rel, abs;
    ARRAY(struct unordered) unordered;
};

static ARRAY(struct buffer) buffers;
static bool has_no_reference;
static cudaStream_t side_stream; // NULL until the run has asked for it

static void require(cudaError_t status)
{
    if (status != cudaSuccess)
        standalone_exit(1, "CUDA reports %s: %s", cudaGetErrorName(status), cudaGetErrorString(status));
}

static size_t bytes_of(const struct buffer *buffer)
{
    return buffer->count * buffer->scalar->bytes;
}

// One buffer may start where another ends, so a pointer counts as one past an end only if it is in none.
static struct buffer *find(const void *p, size_t *offset)
{
    for (size_t past_end = 0; past_end <= 1; past_end++)
        for (struct buffer *buffer = buffers.items; buffer < buffers.items + buffers.count; buffer++) {
            *offset = (uintptr_t)p - (uintptr_t)buffer->device;
            if (*offset < bytes_of(buffer) + past_end)
                return buffer;
        }
    standalone_exit(2, "a pointer leads into no buffer");
}

static void delay(void *unused)
{
    (void)unused;
    usleep(DELAY_MICROSECONDS);
}

// Work on the wrong stream shows if it reads the inputs before they have arrived, or if it is late itself.
static void deliver_late(void)
{
    struct buffer *end = buffers.items + buffers.count;
    for (struct buffer *buffer = buffers.items; standalone_delays_inputs && buffer < end; buffer++)
        if (buffer->role == LF_INPUT)
            require(cudaMemset(buffer->device, standalone_run->poison, bytes_of(buffer)));
    require(cudaDeviceSynchronize());
    require(cudaLaunchHostFunc(standalone_delays_inputs ? side_stream : NULL, delay, NULL));
    for (struct buffer *buffer = buffers.items; standalone_delays_inputs && buffer < end; buffer++)
        if (buffer->role == LF_INPUT)
            require(cudaMemcpyAsync(buffer->device, buffer->host_copy, bytes_of(buffer),
                                    cudaMemcpyHostToDevice, side_stream));
}

cudaStream_t lf_stream(void)
{
    if (!side_stream && standalone_run->conditions.items[ITEM_SIDE_STREAM].amount) {
        require(cudaStreamCreateWithFlags(&side_stream, cudaStreamNonBlocking));
        deliver_late();
    }
    return side_stream;
}

void lf_upload(const void *p)
{
    const struct buffer *buffer = find(p, &(size_t){0});
    require(cudaDeviceSynchronize());
    require(cudaMemcpy(buffer->device, buffer->host_copy, bytes_of(buffer), cudaMemcpyHostToDevice));
    require(cudaDeviceSynchronize());
    if (side_stream)
        deliver_late();
}

static void fill(const struct buffer *buffer, struct recipe recipe)
{
    recipe.scalar = buffer->scalar;
    recipe.name = recipe.name ? recipe.name : buffer->name;
    recipe.seed = standalone_run->conditions.seed;
    recipe.pattern = standalone_run->conditions.pattern;
    data_fill(&recipe, buffer->host_copy, buffer->count);
    lf_upload(buffer->device);
}

void lf_fill(const void *p, long double lo, long double hi)
{
    const struct buffer *buffer = find(p, &(size_t){0});
    scalar_narrow_range(buffer->scalar, &lo, &hi);
    fill(buffer, (struct recipe){.lo = lo, .hi = hi});
}

static unsigned items_of(enum lf_role role, const struct scalar *scalar, const char *name)
{
    unsigned items = 0;
    for (enum item item = 0; item < ITEM_COUNT; item++) {
        const struct item_use *use = &standalone_run->conditions.items[item];
        items |= use->amount && (!use->buffer[0] || text_equal(use->buffer, name)) ? ITEM_BIT(item) : 0;
    }
    return items & items_suiting(role, scalar);
}

void *lf_impl_buffer(enum lf_role role, enum lf_scalar id, const char *type, size_t element_bytes,
                     const char *name, int64_t count)
{
    (void)type;
    const struct conditions *conditions = &standalone_run->conditions;
    const struct scalar *scalar = scalar_of(id);
    const size_t bytes = (size_t)count * element_bytes;
    const unsigned items = items_of(role, scalar, name);
    struct buffer buffer = {
        .name = memory_require(strdup(name)), .scalar = scalar, .role = role, .count = bytes / scalar->bytes};
    if (items & ITEM_BIT(ITEM_OFFSET_VIEWS))
        buffer.lead_bytes = conditions->items[ITEM_OFFSET_VIEWS].amount * element_bytes;
    buffer.host_copy = memset(memory_allocate(bytes + 1, 1), HOST_POISON, bytes);
    buffer.result = memory_allocate(bytes + 1, 1);
    buffer.ignored = memory_allocate(buffer.count + 1, sizeof(bool));
    require(cudaMalloc((void **)&buffer.device, buffer.lead_bytes + MAX(bytes, 1)));
    require(cudaMemset(buffer.device, standalone_run->poison, buffer.lead_bytes + bytes));
    require(cudaDeviceSynchronize());
    buffer.device += buffer.lead_bytes;
    ARRAY_PUSH(buffers, buffer);
    if (role == LF_INPUT || role == LF_INOUT)
        fill(&buffer, recipe_by_default(scalar, conditions, items, buffer.count));
    else if (side_stream)
        deliver_late();
    return buffer.device;
}

void *structured_input(const char *type, size_t element_bytes, const char *name, int64_t count,
                       struct recipe recipe)
{
    void *p = lf_impl_buffer(LF_INPUT, recipe.scalar->id, type, element_bytes, name, count);
    fill(&buffers.items[buffers.count - 1], recipe);
    return p;
}

void *lf_impl_host(const void *p)
{
    size_t offset;
    struct buffer *buffer = find(p, &offset);
    buffer->host_copy_was_asked = true;
    return buffer->host_copy + offset;
}

void *lf_impl_result(const void *p)
{
    size_t offset;
    struct buffer *buffer = find(p, &offset);
    buffer->result_was_asked = true;
    require(side_stream ? cudaStreamSynchronize(side_stream) : cudaDeviceSynchronize());
    require(side_stream
                ? cudaMemcpyAsync(buffer->result, buffer->device, bytes_of(buffer), cudaMemcpyDeviceToHost,
                                  side_stream)
                : cudaMemcpy(buffer->result, buffer->device, bytes_of(buffer), cudaMemcpyDeviceToHost));
    return buffer->result + offset;
}

void lf_tolerance(const void *p, double rel, double abs)
{
    struct buffer *buffer = find(p, &(size_t){0});
    buffer->has_tolerance = true;
    buffer->rel = rel;
    buffer->abs = abs;
}

void lf_impl_ignore(const void *p, int64_t count, size_t element_bytes)
{
    size_t offset;
    const struct buffer *buffer = find(p, &offset);
    memset(buffer->ignored + offset / buffer->scalar->bytes, true,
           (size_t)count * element_bytes / buffer->scalar->bytes);
}

void lf_impl_unordered(const void *p, int64_t count, size_t element_bytes)
{
    size_t offset;
    struct buffer *buffer = find(p, &offset);
    ARRAY_PUSH(buffer->unordered, (struct unordered){offset, (size_t)count, element_bytes});
}

void lf_no_reference(void)
{
    has_no_reference = true;
}

static double number_at(const struct scalar *scalar, const uint8_t *at)
{
    double number;
    scalars_load(scalar, at, 1, &number);
    return number;
}

struct ordering {
    const struct scalar *scalar;
    size_t element_bytes;
};

static int compare_elements(const void *a, const void *b, void *context)
{
    const struct ordering *ordering = context;
    for (size_t at = 0; scalar_is_floating(ordering->scalar) && at < ordering->element_bytes;
         at += ordering->scalar->bytes) {
        const double x = number_at(ordering->scalar, (const uint8_t *)a + at),
                     y = number_at(ordering->scalar, (const uint8_t *)b + at);
        if (x < y || x > y)
            return x < y ? -1 : 1;
    }
    return memcmp(a, b, ordering->element_bytes);
}

// Leaves out of the comparison what neither side wrote, and sets the default tolerance.
static void prepare(struct buffer *buffer)
{
    const struct scalar *scalar = buffer->scalar;
    for (const struct unordered *span = buffer->unordered.items;
         span < buffer->unordered.items + buffer->unordered.count; span++)
        for (int side = 0; side < 2; side++)
            qsort_r((side ? buffer->host_copy : buffer->result) + span->offset, span->count,
                    span->element_bytes, compare_elements, &(struct ordering){scalar, span->element_bytes});
    const bool has_large_inputs = standalone_run->conditions.items[ITEM_LARGE_VALUES].amount;
    double squares = 0, compared = 0;
    for (size_t i = 0; i < buffer->count; i++) {
        const uint8_t *want = buffer->host_copy + i * scalar->bytes,
                      *got = buffer->result + i * scalar->bytes;
        const bool is_unwritten =
            buffer->role == LF_OUTPUT && scalar_is_filled_with(scalar, want, HOST_POISON);
        buffer->ignored[i] |= is_unwritten && scalar_is_filled_with(scalar, got, standalone_run->poison);
        buffer->ignored[i] |= has_large_inputs && !isfinite(number_at(scalar, want));
        if (!is_unwritten && !buffer->ignored[i] && isfinite(number_at(scalar, want))) {
            squares += pow(number_at(scalar, want), 2);
            compared++;
        }
    }
    if (!buffer->has_tolerance && buffer->role != LF_INPUT)
        lf_tolerance(buffer->device, scalar->tolerance, scalar->tolerance * sqrt(squares / MAX(compared, 1)));
}

static bool differs(struct buffer *buffer)
{
    const struct scalar *scalar = buffer->scalar;
    lf_impl_result(buffer->device);
    prepare(buffer);
    size_t misses = 0;
    for (size_t i = 0; i < buffer->count; i++) {
        const uint8_t *want = buffer->host_copy + i * scalar->bytes,
                      *got = buffer->result + i * scalar->bytes;
        const double x = number_at(scalar, got), y = number_at(scalar, want),
                     allowed = buffer->abs + buffer->rel * fabs(y);
        const bool is_close =
            (isnan(x) && isnan(y)) ||
            (isfinite(y) && (allowed > 0 || scalar_is_floating(scalar)) && fabs(x - y) <= allowed);
        if (!buffer->ignored[i] && !is_close && memcmp(want, got, scalar->bytes) != 0 && misses++ == 0)
            printf("%s[%zu] is %s, and should be %s\n", buffer->name, i, scalar_text(scalar, got).text,
                   scalar_text(scalar, want).text);
    }
    if (misses > 0)
        printf("%s: %zu of %zu numbers differ\n", buffer->name, misses, buffer->count);
    return misses > 0;
}

static bool was_written_before_start(const struct buffer *buffer)
{
    uint8_t *lead = memory_allocate(buffer->lead_bytes + 1, 1);
    require(
        cudaMemcpy(lead, buffer->device - buffer->lead_bytes, buffer->lead_bytes, cudaMemcpyDeviceToHost));
    size_t same = 0;
    while (same < buffer->lead_bytes && lead[same] == standalone_run->poison)
        same++;
    free(lead);
    if (same < buffer->lead_bytes)
        printf("%s was written %zu bytes before its start\n", buffer->name, buffer->lead_bytes - same);
    return same < buffer->lead_bytes;
}

// An output that the target read back, and never made a reference for, is left to its lf_check.
static bool is_compared(const struct buffer *buffer)
{
    return buffer->role == LF_INPUT || (buffer->role != LF_SCRATCH && !has_no_reference &&
                                        (buffer->host_copy_was_asked || !buffer->result_was_asked));
}

size_t standalone_finish_buffers(void)
{
    size_t wrong = 0;
    require(cudaGetLastError());
    for (struct buffer *buffer = buffers.items; buffer < buffers.items + buffers.count; buffer++)
        wrong += is_compared(buffer) && differs(buffer);
    require(cudaDeviceSynchronize());
    for (struct buffer *buffer = buffers.items; buffer < buffers.items + buffers.count; buffer++) {
        wrong += was_written_before_start(buffer);
        require(cudaFree(buffer->device - buffer->lead_bytes));
        free((void *)buffer->name);
        free(buffer->host_copy);
        free(buffer->result);
        free(buffer->ignored);
        free(buffer->unordered.items);
    }
    buffers.count = 0;
    if (side_stream)
        require(cudaStreamDestroy(side_stream));
    side_stream = NULL;
    return wrong;
}
