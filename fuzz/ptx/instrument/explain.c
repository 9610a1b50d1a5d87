// Turns the record that a thread left into a fault.
#include "ptx/instrument/rewriter.h"

#include "base/text.h"

// How far around an address a block of the device heap is looked for, in granules.
enum { HEAP_REACH = 4096 };
// Even in blocks of one granule each, so many take only a small part of the default heap.
enum { LITTERED_GRANULES = 8192 };

// Closed code may have overwritten the record, so its numbers are not trusted.
static const struct subject *subject_at(const struct instrumenter *instrumenter, uint64_t number)
{
    return &instrumenter->subjects.items[number < instrumenter->subjects.count ? number : 0];
}

static bool is_in_heap(struct device_reader reader, uint64_t address)
{
    struct hull heap;
    return !address_is_in_slot(address) &&
           reader.read(reader.context, &heap, PRIVATE_ADDRESS(heap), sizeof heap) &&
           address >= ~heap.inverted_low && address < heap.high;
}

// Names the block that starts nearest before the address.
static void find_heap_block(struct device_reader reader, struct fault *fault)
{
    const uint64_t granule = fault->address / GRANULE_BYTES % HEAP_GRANULES;
    const uint64_t low = granule - MIN(granule, HEAP_REACH), count = MIN(2 * HEAP_REACH, HEAP_GRANULES - low);
    uint8_t granules[2 * HEAP_REACH];
    if (!reader.read(reader.context, granules, PRIVATE_ADDRESS(granules) + low, count))
        return;
    uint64_t first = granule - low, bytes = 0;
    while (first && !(granules[first] & GRANULE_FIRST))
        first--;
    uint64_t end = first;
    do
        bytes += granules[end] & GRANULE_USED;
    while (++end < count && granules[end] && !(granules[end] & GRANULE_FIRST));
    if (!(granules[first] & GRANULE_FIRST) || end == count)
        return;
    fault->object = "a block from device malloc";
    fault->object_bytes = bytes;
    fault->offset = (int64_t)((granule - low - first) * GRANULE_BYTES + fault->address % GRANULE_BYTES);
}

static void explain_access(const struct instrumenter *instrumenter, const struct fault_words *words,
                           struct device_reader reader, struct fault *fault)
{
    const struct ptx_variable *variable = subject_at(instrumenter, words->object)->variable;
    const enum ptx_space space = subject_at(instrumenter, words->site)->space;
    fault->space = variable ? variable->space : space == PTX_GENERIC ? PTX_GLOBAL : space;
    fault->address = words->address;
    fault->width = words->width;
    if (variable) {
        fault->object = variable->name;
        fault->object_bytes = words->object_bytes;
        fault->offset = words->offset;
    } else if (is_in_heap(reader, fault->address)) {
        find_heap_block(reader, fault);
    }
}

static void explain_assert(const struct fault_words *words, struct device_reader reader, struct fault *fault)
{
    char text[sizeof fault->detail] = "";
    if (!words->address)
        TEXT_SET(fault->detail, "the kernel trapped");
    else if (reader.read(reader.context, text, words->address, MIN(words->width, sizeof text - 1)))
        TEXT_SET(fault->detail, "assertion failed: %s", text);
    else
        TEXT_SET(fault->detail, "an assertion failed");
}

static void explain_index(const struct fault_words *words, struct fault *fault)
{
    const struct ptx_instruction *read = fault->actor.instruction;
    const char *name = read && index_limit(read) ? read->operands[1].name : "%tid.x";
    const bool is_thread = text_starts_with(name, "%tid");
    TEXT_SET(fault->detail, "%s%s is %" PRIu64 ", but %s%s is %" PRIu64, is_thread ? "threadIdx" : "blockIdx",
             strchr(name, '.'), words->address, is_thread ? "blockDim" : "gridDim", strchr(name, '.'),
             words->width);
}

static void explain_other(const struct fault_words *words, struct device_reader reader, struct fault *fault)
{
    switch (fault->kind) {
    case FAULT_ASSERT:
        explain_assert(words, reader, fault);
        break;
    case FAULT_BAD_INDEX:
        explain_index(words, fault);
        break;
    case FAULT_FREED:
        TEXT_SET(fault->detail, "%s",
                 words->width & GRANULE_FIRST ? "free of a block that is already freed"
                                              : "free of an address that malloc did not return");
        break;
    case FAULT_LAUNCH:
        TEXT_SET(fault->detail, "a child launch failed");
        if (words->address)
            TEXT_APPEND(fault->detail, " with CUDA error %" PRIu64, words->address);
        break;
    case FAULT_BUDGET:
        TEXT_SET(fault->detail, "a thread is still looping after %" PRIu64 " turns", words->width);
        break;
    default:
        break;
    }
}

void instrument_explain(const struct instrumenter *instrumenter, const struct fault_record *record,
                        struct device_reader reader, struct fault *fault)
{
    struct fault_words words;
    memcpy(&words, record->words, sizeof words);
    const struct subject *site = subject_at(instrumenter, words.site);
    *fault = (struct fault){
        .kind =
            words.kind && words.kind <= FAULT_DEADLOCK ? (enum fault_kind)words.kind : FAULT_OUT_OF_BOUNDS,
        .actor = {.kernel = subject_at(instrumenter, words.kernel)->kernel,
                  .instruction = site->instruction,
                  .access = site->access},
    };
    memcpy(fault->actor.thread, words.thread, sizeof words.thread);
    memcpy(fault->actor.block, words.block, sizeof words.block);
    if (site->access == ACCESS_NONE)
        explain_other(&words, reader, fault);
    else
        explain_access(instrumenter, &words, reader, fault);
}

bool instrument_heap_is_littered(const struct instrumenter *instrumenter, struct device_reader reader)
{
    uint64_t live;
    return instrumenter->uses_heap &&
           reader.read(reader.context, &live, PRIVATE_ADDRESS(live_granules), sizeof live) &&
           live > LITTERED_GRANULES;
}
