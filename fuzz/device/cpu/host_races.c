// Finds host code that uses pinned or managed memory before it has waited for the work on it.
//
// While such work is outstanding, the memory is closed. The host's first read of a page and its first write
// each fault, which opens the page that far and leaves a note. The next call of the runtime judges the notes.
#include "base/text.h"
#include "device/cpu/cpu.h"
#include "device/faults.h"
#include "device/report.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 4096, MOST_PAGES = 256 };

struct touch {
    uint64_t address; // 0 if there was none
    struct call_stack stack;
};

static struct touched_page {
    uint64_t start;
    struct touch read, write;
    uint8_t before_write[PAGE_BYTES];
} pages[MOST_PAGES];

static size_t page_count;
static ARRAY(const struct allocation *) closed;
static atomic_flag is_noting = ATOMIC_FLAG_INIT;

static void protect(uint64_t start, size_t bytes, int protection)
{
    mprotect(pointer_to(start), bytes, protection);
}

static void protect_closed(int protection)
{
    for (size_t i = 0; i < closed.count; i++)
        protect(slot_start(closed.items[i]->slot), closed.items[i]->bytes, protection);
}

void host_races_watch(void)
{
    if (!run_settings()->full_checks || run_is_decided())
        return;
    for (uint32_t slot = 0; slot < SLOT_COUNT; slot++) {
        const struct allocation *allocation = allocation_at(slot_start(slot));
        if (allocation->state == ALLOCATION_LIVE && allocation->host_visible &&
            executor_slot_is_in_use(cpu_executor(), slot))
            ARRAY_PUSH(closed, allocation);
    }
    protect_closed(PROT_NONE);
}

static bool is_closed(uint64_t address)
{
    for (size_t i = 0; i < closed.count; i++)
        if (address - slot_start(closed.items[i]->slot) < align_up(closed.items[i]->bytes, PAGE_BYTES))
            return true;
    return false;
}

// A write faults twice, so the second fault takes back what looked like a read.
static void note(const struct touch *touch)
{
    const uint64_t start = touch->address - touch->address % PAGE_BYTES;
    struct touched_page *page = pages;
    while (page < pages + page_count && page->start != start)
        page++;
    if (page == pages + MOST_PAGES) {
        protect_closed(PROT_READ | PROT_WRITE);
    } else if (page == pages + page_count) {
        page_count++;
        page->start = start;
        page->read = *touch;
        page->write.address = 0;
        protect(start, PAGE_BYTES, PROT_READ);
    } else if (!page->write.address) {
        if (page->read.address == touch->address &&
            page->read.stack.addresses[0] == touch->stack.addresses[0])
            page->read.address = 0;
        page->write = *touch;
        memcpy(page->before_write, pointer_to(start), PAGE_BYTES);
        protect(start, PAGE_BYTES, PROT_READ | PROT_WRITE);
    }
}

bool device_absorb_fault(__attribute__((unused)) struct device *device, const void *address,
                         const struct call_stack *stack)
{
    if (!is_closed((uintptr_t)address) || address == stack->addresses[0])
        return false;
    while (atomic_flag_test_and_set(&is_noting))
        continue;
    note(&(struct touch){(uintptr_t)address, *stack});
    atomic_flag_clear(&is_noting);
    return true;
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

static size_t offset_in_allocation(uint64_t address)
{
    return address - slot_start(slot_of(address));
}

static void describe(const struct fault *fault, const struct touch *touch, struct finding *finding)
{
    fault_to_finding(fault, NULL, finding);
    TEXT_SET(finding->headline, "the host %s byte %zu of memory from %s before it has waited for %s",
             fault->actor.access == ACCESS_READ ? "reads" : "writes", offset_in_allocation(fault->address),
             allocation_at(fault->address)->maker, fault->other.kernel ? "a kernel" : fault->other.call);
    run_settings()->locate(&touch->stack, &finding->place);
}

// The work is over by the time the host looks, so a loop that polls cannot be told from one early read. The
// host counts as having waited wherever polling is the custom.
static void verifier(const struct touch *touch, enum access_kind access, uint64_t address, uint64_t bytes)
{
    struct fault fault = {
        .kind = FAULT_RACE, .actor = {.call = "the host", .access = access}, .address = address};
    if (run_is_decided() || !executor_host_conflicts(cpu_executor(), address, bytes, access, &fault.other))
        return;
    if (fault.other.kernel && signals_host(fault.other.kernel)) {
        cpu_synchronize();
        return;
    }
    struct finding finding;
    describe(&fault, touch, &finding);
    if (fault.other.kernel && access == ACCESS_READ && !allocation_is_managed(allocation_at(address))) {
        finding_add_note(&finding, "if the host polls this memory, make the kernel's store volatile");
        report_warning(&finding);
        cpu_synchronize();
    } else {
        report_finding(&finding);
    }
}

// As on the device, a store of the value that is already there does not count.
static void judge_changes(const struct touched_page *page, size_t bytes)
{
    const uint8_t *now = pointer_to(page->start);
    for (size_t first = 0, end; first < bytes; first = end + 1) {
        for (end = first; end < bytes && now[end] != page->before_write[end];)
            end++;
        if (end > first)
            verifier(&page->write, ACCESS_WRITE, page->start + first, end - first);
    }
}

void host_races_settle(void)
{
    if (!closed.count)
        return;
    protect_closed(PROT_READ | PROT_WRITE);
    closed.count = 0;
    atomic_flag_clear(&is_noting); // the watchdog may have left the handler
    for (const struct touched_page *page = pages; page < pages + page_count; page++) {
        const size_t bytes =
            MIN(allocation_at(page->start)->bytes - offset_in_allocation(page->start), PAGE_BYTES);
        if (page->read.address - page->start < bytes)
            verifier(&page->read, ACCESS_READ, page->read.address, 1);
        if (page->write.address)
            judge_changes(page, bytes);
    }
    page_count = 0;
}
