// A Python target's tensors and results, as buffers of the run.
#include "base/lazy.h"
#include "device/transfer.h"
#include "harness/api/buffers.h"
#include "harness/api/current.h"
#include "harness/python/shield.h"
#include "intercept/intercept.h"

// By buffer. One more, for the buffer that is refused.
static struct tensor_rules all_rules[MAX_BUFFERS + 1];

static uint64_t work_before_inputs; // of the device
static bool may_have_unseen_changes;

// Dimensions that the shape has no room for are merged into its first.
static struct tensor_rules *next_rules(const struct python_tensor *tensor, const int64_t *sizes)
{
    if (current.buffers.count == 0) {
        work_before_inputs = device_report(intercept_device())->work_count;
        may_have_unseen_changes = intercept_has_gpu();
    }
    struct tensor_rules *rules = &all_rules[current.buffers.count];
    *rules = (struct tensor_rules){.shape.rank = MIN(tensor->rank, MOST_DIMENSIONS), .counts = {1}};
    memcpy(rules->shape.sizes, sizes + tensor->rank - rules->shape.rank, rules->shape.rank * sizeof *sizes);
    for (size_t axis = 0; axis < tensor->rank; axis++)
        if (__builtin_mul_overflow(*rules->counts, sizes[axis], rules->counts))
            *rules->counts = INT64_MAX;
    return rules;
}

static struct buffer *add(enum lf_role role, const struct python_tensor *tensor,
                          const struct tensor_rules *rules)
{
    return buffers_add(role, scalar_of(tensor->scalar), tensor->type, tensor->element_bytes, tensor->name,
                       rules->counts[STRIDES_CONTIGUOUS], rules);
}

static void *make_input(struct python_tensor *tensor, const struct tensor_rules *rules)
{
    const struct buffer *buffer = add(tensor->is_inout ? LF_INOUT : LF_INPUT, tensor, rules);
    if (tensor->range)
        lf_fill(buffer->device, tensor->range[0], tensor->range[1]);
    tensor->strides = buffer->items & ITEM_BIT(ITEM_STRIDED_VIEWS)
                          ? current.plan.request->input.conditions.items[ITEM_STRIDED_VIEWS].amount
                          : STRIDES_CONTIGUOUS;
    return buffer->device;
}

// The elements of an `inout` tensor must not overlap, so it cannot be expanded.
static void count_views(const struct python_tensor *tensor, const int64_t *sizes,
                        int64_t counts[STRIDES_COUNT])
{
    const int64_t count = MIN(counts[STRIDES_CONTIGUOUS], INT64_MAX / 2);
    counts[STRIDES_TRANSPOSED] = tensor->rank > 1 ? count : 0;
    counts[STRIDES_SLICED] = tensor->rank > 1 ? 2 * count : 0;
    counts[STRIDES_STEPPED] = tensor->rank ? 2 * count : 0;
    counts[STRIDES_EXPANDED] = tensor->rank && count && !tensor->is_inout ? count / *sizes : 0;
}

void *lf_python_tensor(struct python_tensor *tensor, const int64_t *sizes)
{
    struct tensor_rules *rules = next_rules(tensor, sizes);
    rules->suiting = tensor->rank ? tensor->suiting : tensor->suiting & ~ITEM_BIT(ITEM_STRIDED_VIEWS);
    rules->accepted = tensor->accepted;
    count_views(tensor, sizes, rules->counts);
    RETURN_SHIELDED(make_input(tensor, rules));
}

void *lf_python_indices(const struct python_tensor *tensor, const int64_t *sizes, int64_t lo, int64_t hi,
                        unsigned order)
{
    RETURN_SHIELDED(lf_impl_indices(tensor->scalar, tensor->type, tensor->element_bytes, tensor->name,
                                    *next_rules(tensor, sizes)->counts, lo, hi, order));
}

static struct buffer *find_input(const void *storage)
{
    size_t count;
    struct buffer *buffers = buffers_list(&count);
    for (struct buffer *buffer = buffers; buffer < buffers + count; buffer++)
        if (buffer->device == storage && buffer->role == LF_INPUT && buffer->bytes)
            return buffer;
    return NULL;
}

static const void *fetch(const struct buffer *buffer, cudaStream_t stream)
{
    if (!intercept_has_gpu())
        return lf_python_access("lf.tensor", stream, false, buffer->device, buffer->bytes, true);
    const void *now = device_read(intercept_device(), buffer->device, buffer->bytes);
    device_synchronize(intercept_device());
    return report_is_decided(device_report(intercept_device())) ? NULL : now;
}

void lf_python_keep_change(const void *storage, cudaStream_t stream)
{
    struct buffer *buffer = find_input(storage);
    const void *now = buffer ? fetch(buffer, stream) : NULL;
    if (now)
        store_copy(&buffer->sent, now, buffer->bytes);
}

void lf_python_keep_unseen_changes(cudaStream_t stream)
{
    const bool has_worked = device_report(intercept_device())->work_count != work_before_inputs;
    for (size_t i = 0; may_have_unseen_changes && has_worked && i < current.buffers.count; i++)
        lf_python_keep_change(current.buffers.list[i].device, stream);
    may_have_unseen_changes = false;
}

const void *lf_python_contents(const void *storage)
{
    const struct buffer *buffer = find_input(storage);
    return buffer ? buffer->sent.bytes : NULL;
}

// The copy is work on the stream, so it races with what another stream has yet to write.
static struct buffer *add_result(const struct python_tensor *tensor, const int64_t *sizes, const void *got,
                                 cudaStream_t stream, const void *want)
{
    struct tensor_rules *rules = next_rules(tensor, sizes);
    rules->is_result = true;
    struct buffer *buffer = add(LF_OUTPUT, tensor, rules);
    if (!buffer->bytes)
        return buffer;
    device_transfer(intercept_device(), &(struct transfer){.call = "lf.compare",
                                                           .to.pointer = (char *)buffer->device,
                                                           .from.pointer = (char *)got,
                                                           .width = buffer->bytes,
                                                           .rows = 1,
                                                           .slices = 1,
                                                           .stream = stream,
                                                           .asynchronous = true,
                                                           .is_own = true});
    lazy_copy(buffer->host_copy, want, buffer->bytes);
    return buffer;
}

static void set_tolerance(struct buffer *buffer, bool is_given, struct tolerance tolerance)
{
    buffer->tolerance_is_given = is_given;
    buffer->tolerance = tolerance;
}

void lf_python_compare(const struct python_tensor *tensor, const int64_t *sizes, const void *got,
                       cudaStream_t stream, const void *want, bool is_given, double rel, double abs)
{
    SHIELDED(set_tolerance(add_result(tensor, sizes, got, stream, want), is_given,
                           (struct tolerance){.abs = abs, .rel = rel}));
}
