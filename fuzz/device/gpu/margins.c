#include "device/gpu/margins.h"

#include "device/backend.h"
#include "device/faults.h"
#include "device/gpu/courier.h"
#include "device/gpu/driver.h"
#include "device/gpu/mappings.h"
#include "device/report.h"

// The part of a margin that is fetched and looked at.
enum { WATCHED_BYTES = 256 };

struct margin {
    const struct allocation *allocation;
    uint64_t watched;
    const uint8_t *fetched;
};

static ARRAY(struct margin) margins;
static bool are_raised;

// All ones is NaN in every floating type.
static uint8_t margin_byte(void)
{
    return run_settings()->conditions.neighbours == NEIGHBOURS_ZERO ? 0 : 0xff;
}

void margins_begin_run(void)
{
    margins.count = 0;
    are_raised = false;
    if (backend_chosen() == BACKEND_UNMODIFIED)
        margins_raise();
}

void margins_raise(void)
{
    if (are_raised)
        return;
    are_raised = true;
    for (uint32_t slot = 0; slot < SLOT_COUNT; slot++)
        if (allocation_at(slot_start(slot))->state == ALLOCATION_LIVE)
            margins_add(allocation_at(slot_start(slot)));
}

void margins_add(const struct allocation *allocation)
{
    if (!are_raised)
        return;
    const uint64_t start = slot_start(allocation->slot), end = start + allocation->bytes;
    courier_fill(end, margin_byte(), MARGIN_BYTES);
    ARRAY_PUSH(margins, (struct margin){.allocation = allocation, .watched = end});
    if (backend_chosen() == BACKEND_UNMODIFIED) {
        courier_fill(start - MARGIN_BYTES, margin_byte(), MARGIN_BYTES);
        ARRAY_PUSH(margins, (struct margin){.allocation = allocation, .watched = start - WATCHED_BYTES});
    }
}

void margins_queue_fetch(void)
{
    for (size_t i = 0; i < margins.count; i++)
        margins.items[i].fetched = courier_read(margins.items[i].watched, WATCHED_BYTES);
}

static void check(const struct margin *margin)
{
    size_t first = 0, end = WATCHED_BYTES;
    while (first < end && margin->fetched[first] == margin_byte())
        first++;
    while (first < end && margin->fetched[end - 1] == margin_byte())
        end--;
    if (first == end)
        return;
    report_fault(
        &(struct fault){
            .kind = FAULT_OUT_OF_BOUNDS,
            .actor = {.call = "unchecked code", .access = ACCESS_WRITE},
            .address = margin->watched + first,
            .width = end - first,
        },
        NULL);
}

void margins_check(void)
{
    for (size_t i = 0; i < margins.count; i++)
        check(&margins.items[i]);
}

void margins_remove(const struct allocation *allocation)
{
    size_t kept = 0;
    for (size_t i = 0; i < margins.count; i++)
        if (margins.items[i].allocation != allocation)
            margins.items[kept++] = margins.items[i];
    margins.count = kept;
}

void margins_check_now(const struct allocation *allocation)
{
    for (size_t i = 0; i < margins.count; i++) {
        struct margin *margin = &margins.items[i];
        if (margin->allocation != allocation || driver_is_lost())
            continue;
        margin->fetched = courier_read(margin->watched, WATCHED_BYTES);
        courier_send();
        if (driver_watch(WHILE_BUSY(driver.cuStreamSynchronize(NULL))) == cudaSuccess)
            check(margin);
    }
}
