#include "device/pieces.h"

#include "device/faults.h"
#include "device/slots.h"
#include "device/transfer.h"

// A piece keeps the low bits of its address, so that an access is misaligned just when it would have been.
enum { WIDEST_ACCESS = 32 };

static const char CARVE[] = "lf_carve";

static void *carve(struct device *device, char *pointer, size_t bytes)
{
    const struct allocation *whole = allocation_at(&device->allocations, pointer), *piece;
    if (!device->calls->carve || !whole || whole->kind != MEMORY_DEVICE) {
        report_unchecked(&device->report, CARVE, "the pieces of a pool are not guarded: lf_carve needs %s",
                         device->calls->carve ? "device memory from a call such as cudaMalloc"
                                              : "--backend cpu");
        return pointer;
    }
    if (!device_check_range(device, CARVE, ACCESS_NONE, pointer, bytes))
        return pointer;
    const size_t offset = (size_t)(pointer - allocation_start(whole)), lead = offset % WIDEST_ACCESS;
    const struct allocation wanted = {.bytes = lead + bytes,
                                      .maker = CARVE,
                                      .lead_bytes = lead,
                                      .whole = (struct allocation *)whole,
                                      .offset = offset - lead};
    // An arena that starts over uncarves nothing.
    while ((piece = allocation_overlapped_by(&wanted)))
        slot_release(device, piece, ALLOCATION_FREED);
    return slot_carve(device, &wanted, &piece) == CUDA_SUCCESS ? allocation_start(piece) + lead : pointer;
}

void *device_carve(struct device *device, void *pointer, size_t bytes)
{
    return pointer ? LOCKED(device, carve(device, pointer, bytes)) : NULL;
}

static void *uncarve(struct device *device, char *pointer)
{
    const struct allocation *piece = allocation_at(&device->allocations, pointer);
    if (!piece || !piece->whole)
        return pointer;
    char *original = allocation_start(piece->whole) + piece->offset + (pointer - allocation_start(piece));
    if (piece->is_uncarved || pointer != allocation_start(piece) + piece->lead_bytes) {
        device_refuse_call(device, KIND_USE_AFTER_FREE, "lf_uncarve", "of %s",
                           piece->is_uncarved ? "a piece that has been uncarved already"
                                              : "a pointer that is not the start of its piece");
        return original;
    }
    // One that has ended with its block, or has been carved over, may still be handed back.
    if (piece->state == ALLOCATION_LIVE)
        slot_release(device, piece, ALLOCATION_FREED);
    ((struct allocation *)piece)->is_uncarved = true;
    return original;
}

void *device_uncarve(struct device *device, void *pointer)
{
    return LOCKED(device, uncarve(device, pointer));
}
