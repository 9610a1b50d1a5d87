#include "device/cpu/host_races.h"

#include "base/host.h"
#include "base/text.h"
#include "device/cpu/operations.h"
#include "device/cpu/polling.h"
#include "device/cpu/timelines.h"
#include "device/faults.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { MAX_TOUCHED_PAGES = 256, OPEN = PROT_READ | PROT_WRITE };

// Larger allocations hold data, not flags, and are not worth a copy before each launch.
#define LARGEST_POLLED_ALLOCATION MEBIBYTE

// A part of an allocation, by its host addresses.
struct host_range {
    const struct allocation *allocation;
    char *start;
    size_t bytes;
    int protection;
};

struct touch {
    char *address; // NULL if there was none
    struct call_stack stack;
};

struct touched_page {
    struct host_range range;
    struct touch read, write;
    bool read_may_poll; // nothing shows that the host read only once
    char *before_write;
};

struct host_races {
    ARRAY(struct host_range) closed;
    ARRAY(struct touched_page) pages;
    struct polling polling;
    const void *retried; // the address of the last fault that met open memory
};

struct host_races *host_races_create(void)
{
    return memory_allocate(1, sizeof(struct host_races));
}

void host_races_destroy(struct host_races *races)
{
    free(races->closed.items);
    free(races->pages.items);
    free(races);
}

static uint64_t device_address(const struct allocation *allocation, const char *host)
{
    return slot_start(allocation->slot) + (uint64_t)(host - allocation->host);
}

static bool conflicts(struct device *device, const struct allocation *allocation, const char *start,
                      size_t bytes, enum access_kind access, struct actor *other)
{
    return executor_host_conflicts(device->cpu->executor, device_address(allocation, start), bytes, access,
                                   other ? other : &(struct actor){0});
}

static bool is_in_use(struct device *device, const struct allocation *allocation, const char *byte)
{
    return (size_t)(byte - allocation->host) < allocation->bytes &&
           conflicts(device, allocation, byte, 1, ACCESS_WRITE, NULL);
}

// The allocation's share of the page that holds the address.
static struct host_range page_around(const struct allocation *allocation, const char *address)
{
    char *page = (char *)address - (uintptr_t)address % host_page_bytes();
    char *start = MAX(page, allocation->host);
    char *end = MIN(page + host_page_bytes(), allocation->host + allocation->bytes);
    return (struct host_range){allocation, start, (size_t)(end - start), OPEN};
}

// A system call fails on a closed page instead of faulting, so a page stays open where the host may rightly
// use a part of it: where a longer range of work ends, where work only reads some of it, or where registered
// memory has neighbours. Writes to such a page are found by comparing it.
static int protection_for(struct device *device, struct host_range page)
{
    const struct allocation *allocation = page.allocation;
    const char *last = page.start + page.bytes - 1;
    const bool at_start = is_in_use(device, allocation, page.start),
               at_end = is_in_use(device, allocation, last);
    if ((allocation->kind == MEMORY_REGISTERED && page.bytes < host_page_bytes()) ||
        (at_start != at_end && is_in_use(device, allocation, at_start ? page.start - 1 : last + 1)))
        return OPEN;
    if (conflicts(device, allocation, page.start, page.bytes, ACCESS_READ, NULL))
        return PROT_NONE;
    return at_start && at_end ? PROT_READ : OPEN;
}

static char *copy_of(const char *start, size_t bytes)
{
    return memcpy(memory_allocate(bytes, 1), start, bytes);
}

static void watch_pages(struct device *device, struct host_range page)
{
    struct host_races *races = device->cpu->host_races;
    page.protection = protection_for(device, page);
    struct host_range *last = races->closed.count ? &races->closed.items[races->closed.count - 1] : NULL;
    if (page.protection == OPEN)
        ARRAY_PUSH(races->pages,
                   (struct touched_page){page, .before_write = copy_of(page.start, page.bytes)});
    else if (last && last->allocation == page.allocation && last->protection == page.protection &&
             last->start + last->bytes == page.start)
        last->bytes += page.bytes;
    else
        ARRAY_PUSH(races->closed, page);
}

// Halves the range until it is one page, or a block of pages that work uses at both ends.
static void watch_range(struct device *device, struct host_range range)
{
    enum { BLOCK_PAGES = 32 };
    const struct allocation *allocation = range.allocation;
    if (!range.bytes || !conflicts(device, allocation, range.start, range.bytes, ACCESS_WRITE, NULL))
        return;
    const size_t page = host_page_bytes();
    char *end = range.start + range.bytes;
    const struct host_range first = page_around(allocation, range.start);
    const bool is_block = ((uintptr_t)range.start | range.bytes) % page == 0 &&
                          range.bytes / page >= BLOCK_PAGES && range.bytes / page <= 2 * BLOCK_PAGES;
    if (first.start + first.bytes == end ||
        (is_block && is_in_use(device, allocation, range.start) && is_in_use(device, allocation, end - 1))) {
        watch_pages(device, range);
        return;
    }
    char *middle =
        MAX(page_around(allocation, range.start + range.bytes / 2).start, first.start + first.bytes);
    watch_range(device, (struct host_range){allocation, range.start, (size_t)(middle - range.start), OPEN});
    watch_range(device, (struct host_range){allocation, middle, (size_t)(end - middle), OPEN});
}

// Goes through the live allocations that the host reaches, from NULL and up to NULL.
static const struct allocation *next_visible(const struct device *device, const struct allocation *allocation)
{
    const struct allocations *allocations = &device->allocations;
    if (!allocations->host_visible_count || !device->settings.full_checks ||
        report_is_decided(&device->report))
        return NULL;
    return allocation ? TAILQ_NEXT(allocation, among_visible) : TAILQ_FIRST(&allocations->visible);
}

void host_races_watch(struct device *device)
{
    struct host_races *races = device->cpu->host_races;
    for (const struct allocation *allocation = NULL; (allocation = next_visible(device, allocation));) {
        if (!executor_slot_is_in_use(device->cpu->executor, allocation->slot))
            continue;
        watch_range(device, (struct host_range){allocation, allocation->host, allocation->bytes, OPEN});
    }
    for (size_t i = 0; i < races->closed.count; i++)
        mprotect(races->closed.items[i].start, races->closed.items[i].bytes,
                 races->closed.items[i].protection);
    races->retried = NULL;
}

// Bytes that outstanding work has written keep their older value.
static void refresh(struct device *device, const struct allocation *allocation, size_t offset, size_t bytes)
{
    char *old = cpu_slot(device, allocation)->before_kernels + offset;
    const char *now = allocation->host + offset;
    if (memcmp(old, now, bytes) == 0)
        return;
    if (!conflicts(device, allocation, now, bytes, ACCESS_READ, NULL)) {
        memcpy(old, now, bytes);
    } else if (bytes > sizeof(uint32_t) &&
               !executor_transfer_covers(device->cpu->executor, device_address(allocation, now), bytes)) {
        const size_t half = align_up(bytes / 2, sizeof(uint32_t));
        refresh(device, allocation, offset, half);
        refresh(device, allocation, offset + half, bytes - half);
    }
}

void host_races_before_launch(struct device *device)
{
    for (const struct allocation *allocation = NULL; (allocation = next_visible(device, allocation));) {
        char **old = &cpu_slot(device, allocation)->before_kernels;
        if (allocation->kind == MEMORY_MANAGED || allocation->bytes > LARGEST_POLLED_ALLOCATION)
            continue;
        if (!*old)
            *old = memcpy(memory_allocate(allocation->bytes + POLLED_BYTES, 1), allocation->host,
                          allocation->bytes);
        refresh(device, allocation, 0, allocation->bytes);
    }
}

void host_races_forget(struct device *device, const struct allocation *allocation)
{
    char **old = &cpu_slot(device, allocation)->before_kernels;
    free(*old);
    *old = NULL;
}

// Whether the kernel is written to talk to the host while it runs.
static bool signals_host(const struct ptx_function *kernel)
{
    bool *reached = ptx_reachable(kernel), signals = false;
    for (size_t f = 0; f < kernel->module->function_count; f++) {
        const struct ptx_function *function = kernel->module->functions[f];
        for (size_t i = 0; reached[f] && i < function->instruction_count; i++) {
            const struct ptx_instruction *instruction = &function->instructions[i];
            signals |= ptx_has(instruction, "sys") ||
                       (ptx_has(instruction, "volatile") && instruction->space != PTX_SHARED);
        }
    }
    free(reached);
    return signals;
}

static void open_closed(struct host_races *races)
{
    polling_withdraw(&races->polling);
    for (size_t i = 0; i < races->closed.count; i++)
        mprotect(races->closed.items[i].start, races->closed.items[i].bytes, OPEN);
    races->closed.count = 0;
}

// Leaves the page readable.
static void note_read(struct device *device, struct touched_page *page, const struct touch *touch)
{
    struct host_races *races = device->cpu->host_races;
    const struct allocation *allocation = page->range.allocation;
    const char *old = cpu_slot(device, allocation)->before_kernels;
    const char *word = touch->address - (uintptr_t)touch->address % POLLED_BYTES;
    page->read = *touch;
    page->range.protection = PROT_READ;
    struct actor writer;
    if (old && !races->polling.address && touch->address < allocation->host + allocation->bytes &&
        conflicts(device, allocation, touch->address, 1, ACCESS_READ, &writer) && writer.kernel &&
        !signals_host(writer.kernel)) {
        mprotect(page->range.start, page->range.bytes, OPEN);
        old += word - allocation->host;
        if (memcmp(old, word, MIN(POLLED_BYTES, (size_t)(allocation->host + allocation->bytes - word))) != 0)
            polling_show(&races->polling, touch->address, old);
        page->read_may_poll = !races->polling.address;
    }
    if (races->polling.address != touch->address)
        mprotect(page->range.start, page->range.bytes, PROT_READ);
}

// A write to a closed page faults twice, so the second fault takes back what looked like a read.
static void note_write(struct host_races *races, struct touched_page *page, const struct touch *touch)
{
    if (page->read.address == touch->address && page->read.stack.addresses[0] == touch->stack.addresses[0])
        page->read.address = NULL;
    if ((size_t)(races->polling.address - page->range.start) < page->range.bytes) {
        polling_withdraw(&races->polling);
        page->read_may_poll = true;
    }
    page->write = *touch;
    page->range.protection = OPEN;
    mprotect(page->range.start, page->range.bytes, OPEN);
    page->before_write = copy_of(page->range.start, page->range.bytes);
}

static struct touched_page *touched_page(struct host_races *races, const struct host_range *closed,
                                         const char *address)
{
    struct host_range range = page_around(closed->allocation, address);
    for (size_t i = 0; i < races->pages.count; i++)
        if (races->pages.items[i].range.start == range.start)
            return &races->pages.items[i];
    range.protection = closed->protection;
    ARRAY_PUSH(races->pages, (struct touched_page){.range = range});
    return &races->pages.items[races->pages.count - 1];
}

static void note(struct device *device, const struct host_range *closed, const struct touch *touch)
{
    struct host_races *races = device->cpu->host_races;
    struct touched_page *page = touched_page(races, closed, touch->address);
    if (polling_claim_fault(&races->polling, touch->address)) {
        page->read_may_poll |= touch->address == races->polling.address;
        if (page->read_may_poll)
            open_closed(races);
    } else if (page->range.protection == PROT_NONE) {
        note_read(device, page, touch);
    } else if (page->range.protection == PROT_READ) {
        note_write(races, page, touch);
    }
    if (races->pages.count >= MAX_TOUCHED_PAGES && !races->polling.address)
        open_closed(races);
}

bool host_races_absorb_fault(struct device *device, const void *address, const struct call_stack *stack)
{
    struct host_races *races = device->cpu->host_races;
    if (address == stack->addresses[0])
        return false;
    for (size_t i = 0; i < races->closed.count; i++) {
        const struct host_range *closed = &races->closed.items[i];
        if ((size_t)((const char *)address - closed->start) < align_up(closed->bytes, host_page_bytes())) {
            note(device, closed, &(struct touch){(char *)address, *stack});
            return true;
        }
    }
    // Another thread may have opened the memory since the fault.
    const bool is_new = address != races->retried;
    races->retried = address;
    return is_new && allocation_on_host(&device->allocations, address, 1);
}

static void describe(struct device *device, const struct fault *fault, const struct allocation *allocation,
                     const struct touch *touch, struct finding *finding)
{
    operations_describe(device, fault, finding);
    TEXT_SET(finding->headline, "the host %s byte %zu of %s before it has waited for %s",
             fault->actor.access == ACCESS_READ ? "reads" : "writes",
             (size_t)(fault->address - slot_start(allocation->slot)), allocation_phrase(allocation).text,
             fault->other.kernel ? "a kernel" : fault->other.call);
    struct call_stack now;
    call_stack_of_caller(&now, NULL);
    finding->place = (struct place){0};
    place_at_stack(device, touch->address ? &touch->stack : &now, &finding->place);
    if (!touch->address)
        finding_add_note(finding, "the write came before that line, and after the CUDA call before it");
}

// A host that may have polled, or been told by a host function, counts as having waited.
static void check(struct device *device, const struct touched_page *page, enum access_kind access,
                  const char *start, size_t bytes)
{
    const struct allocation *allocation = page->range.allocation;
    struct fault fault = {.kind = FAULT_RACE,
                          .actor = {.call = "the host", .access = access},
                          .address = device_address(allocation, start)};
    if (report_is_decided(&device->report) ||
        !conflicts(device, allocation, start, bytes, access, &fault.other))
        return;
    if (fault.other.kernel && signals_host(fault.other.kernel)) {
        timelines_finish(device);
        return;
    }
    struct finding finding;
    describe(device, &fault, allocation, access == ACCESS_READ ? &page->read : &page->write, &finding);
    executor_wait(device->cpu->executor, HOST_TIMELINE, HOST_FUNCTIONS_TIMELINE);
    if (!conflicts(device, allocation, start, bytes, access, NULL)) {
        finding_add_note(&finding,
                         "this is right only if a host function behind that work has told this thread");
        report_warning(&device->report, &finding);
        return;
    }
    if (fault.other.kernel && access == ACCESS_READ && allocation->kind != MEMORY_MANAGED)
        finding_add_note(&finding, "if the host polls this memory, make the kernel's store volatile");
    if (access == ACCESS_READ && page->read_may_poll) {
        report_warning(&device->report, &finding);
        timelines_finish(device);
    } else if (!report_suppress(&device->report, &finding)) {
        report_finding(&device->report, &finding);
    }
}

// As on the device, a store of the value that is already there does not count.
static void check_changes(struct device *device, const struct touched_page *page)
{
    const char *now = page->range.start;
    for (size_t first = 0, end; first < page->range.bytes; first = end + 1) {
        for (end = first; end < page->range.bytes && now[end] != page->before_write[end];)
            end++;
        if (end > first)
            check(device, page, ACCESS_WRITE, now + first, end - first);
    }
}

// Apart, as most calls of most runs have nothing to settle.
__attribute__((noinline)) static void settle_pages(struct device *device, bool is_query)
{
    struct host_races *races = device->cpu->host_races;
    const char *shown = races->polling.address;
    open_closed(races);
    for (size_t i = 0; i < races->pages.count; i++) {
        struct touched_page *page = &races->pages.items[i];
        page->read_may_poll |= is_query && shown && shown == page->read.address;
        if (page->read.address && page->read.address < page->range.start + page->range.bytes)
            check(device, page, ACCESS_READ, page->read.address, 1);
        if (page->before_write)
            check_changes(device, page);
        free(page->before_write);
    }
    races->pages.count = 0;
}

void host_races_settle(struct device *device, bool is_query)
{
    const struct host_races *races = device->cpu->host_races;
    device->cpu->call_count++;
    if (races->polling.address || races->closed.count || races->pages.count)
        settle_pages(device, is_query);
}
