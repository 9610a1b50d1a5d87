#include "device/faults.h"

#include "base/text.h"
#include "device/names.h"

#include <execinfo.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static const struct {
    enum finding_kind kind;
    const char *headline; // when the fault has no detail and is no access
} meanings[] = {
    [FAULT_OUT_OF_BOUNDS] = {KIND_OUT_OF_BOUNDS, "an access outside its object"},
    [FAULT_MISALIGNED] = {KIND_MISALIGNED, "a misaligned access"},
    [FAULT_FREED] = {KIND_USE_AFTER_FREE, "a free of memory that is not allocated"},
    [FAULT_BAD_INDEX] = {KIND_BAD_INDEX, "a built-in index lies outside its launch"},
    [FAULT_DIVERGENCE] = {KIND_BARRIER_DIVERGENCE, "threads wait at different barriers"},
    [FAULT_RACE] = {KIND_RACE, "unordered accesses"},
    [FAULT_UNINITIALIZED] = {KIND_UNINITIALIZED, "a value that was never written"},
    [FAULT_ASSERT] = {KIND_ASSERT, "the kernel trapped"},
    [FAULT_LAUNCH] = {KIND_LAUNCH_ERROR, "a child launch failed"},
    [FAULT_BUDGET] = {KIND_HANG, "a loop does not end within the budget"},
    [FAULT_DEADLOCK] = {KIND_HANG, "every thread is blocked"},
};

static const char *const access_names[] = {[ACCESS_NONE] = "access",
                                           [ACCESS_READ] = "read",
                                           [ACCESS_WRITE] = "write",
                                           [ACCESS_ATOMIC] = "atomic update"};

static const char *const space_names[] = {
    [PTX_GENERIC] = "",     [PTX_GLOBAL] = "",         [PTX_SHARED] = "shared ",
    [PTX_LOCAL] = "local ", [PTX_CONST] = "constant ", [PTX_PARAM] = "parameter ",
    [PTX_REG] = ""};

// What an access was meant for.
struct object {
    char name[48];
    char phrase[160]; // "samples" (1 float)
    uint64_t bytes, element_bytes;
    int64_t offset;
    bool is_freed;
};

struct allocation_phrase allocation_phrase(const struct allocation *allocation)
{
    struct allocation_phrase phrase;
    if (allocation->maker)
        TEXT_SET(phrase.text, "%s from %s", allocation->whole ? "a piece" : "memory", allocation->maker);
    else
        TEXT_SET(phrase.text, "\"%s\"", allocation->name);
    return phrase;
}

static void describe_allocation(const struct allocation *allocation, const struct fault *fault,
                                struct object *object)
{
    object->bytes = allocation->bytes - allocation->lead_bytes;
    object->offset = (int64_t)(fault->address - slot_start(allocation->slot) - allocation->lead_bytes);
    // Only a fault within it shows that its kernel came behind such a free.
    const bool is_within = object->offset >= 0 && (uint64_t)object->offset + fault->width <= object->bytes;
    object->is_freed = allocation->state == ALLOCATION_FREED && (is_within || !allocation->is_freed_ahead);
    TEXT_SET(object->name, "%s", allocation->maker ? allocation->maker : allocation->name);
    if (!allocation->type) {
        TEXT_SET(object->phrase, "%s (%" PRIu64 " byte%s)", allocation_phrase(allocation).text, object->bytes,
                 text_plural(object->bytes));
        return;
    }
    object->element_bytes = allocation->element_bytes;
    const size_t count = object->bytes / allocation->element_bytes;
    TEXT_SET(object->phrase, "\"%s\" (%zu %s%s)", allocation->name, count, allocation->type,
             text_plural(count));
}

static void describe_variable(const struct fault *fault, struct object *object)
{
    object->bytes = fault->object_bytes;
    object->offset = fault->offset;
    name_as_written(object->name, sizeof object->name, fault->object);
    if (text_starts_with(fault->object, "__local_depot")) {
        TEXT_SET(object->name, "local frame");
        TEXT_SET(object->phrase, "the thread's local arrays");
    } else if (strchr(fault->object, ' ')) {
        TEXT_SET(object->phrase, "%s", fault->object);
    } else {
        TEXT_SET(object->phrase, "%s\"%s\"", space_names[fault->space], object->name);
    }
    TEXT_APPEND(object->phrase, " (%" PRIu64 " byte%s)", object->bytes, text_plural(object->bytes));
}

static bool find_object(const struct device *device, const struct fault *fault, struct object *object)
{
    const struct allocation *allocation = allocation_at_fault(&device->allocations, fault->address);
    if (allocation && allocation->state != ALLOCATION_UNUSED)
        describe_allocation(allocation, fault, object);
    else if (fault->object)
        describe_variable(fault, object);
    else
        return false;
    return true;
}

static void append_position(struct finding *finding, const struct object *object)
{
    const int64_t element_bytes = (int64_t)object->element_bytes;
    if (element_bytes && object->offset % element_bytes == 0)
        TEXT_APPEND(finding->headline, " at index %" PRId64, object->offset / element_bytes);
    else
        TEXT_APPEND(finding->headline, " at byte %" PRId64, object->offset);
}

static void append_overrun(struct finding *finding, const struct fault *fault, const struct object *object)
{
    if (object->offset < 0) {
        const uint64_t distance = -(uint64_t)object->offset;
        append_position(finding, object);
        TEXT_APPEND(finding->headline, ", %" PRIu64 " byte%s before the start", distance,
                    text_plural(distance));
    } else if ((uint64_t)object->offset >= object->bytes) {
        const uint64_t distance = (uint64_t)object->offset - object->bytes;
        TEXT_APPEND(finding->headline, ", %" PRIu64 " byte%s past the end", distance, text_plural(distance));
    } else {
        append_position(finding, object);
        TEXT_APPEND(finding->headline, ", %" PRIu64 " of them past the end",
                    (uint64_t)object->offset + fault->width - object->bytes);
    }
}

static void note_line(const struct device *device, const char *deed, const struct call_stack *stack,
                      struct finding *finding)
{
    struct place place = {0};
    if (stack)
        place_at_stack(device, stack, &place);
    if (!place.line)
        return;
    finding_add_note(finding, deed);
    TEXT_APPEND(finding->notes, " in %s, %s:%u", place.function, basename(place.file), place.line);
}

void note_allocation(const struct device *device, const struct allocation *allocation,
                     struct finding *finding)
{
    note_line(device, allocation->whole ? "carved" : "allocated", allocation->made_at, finding);
    if (allocation->state == ALLOCATION_FREED)
        note_line(device, allocation->is_uncarved ? "uncarved" : "freed", allocation->freed_at, finding);
}

static void describe_access(const struct device *device, const struct fault *fault, struct finding *finding)
{
    TEXT_SET(finding->headline, "%s of %" PRIu64 " byte%s", access_names[fault->actor.access], fault->width,
             text_plural(fault->width));
    struct object object = {0};
    if (!find_object(device, fault, &object)) {
        TEXT_APPEND(finding->headline, " at %saddress 0x%" PRIx64 "%s", space_names[fault->space],
                    fault->address, fault->kind == FAULT_OUT_OF_BOUNDS ? ", which belongs to no object" : "");
        return;
    }
    if (object.is_freed && fault->kind == FAULT_OUT_OF_BOUNDS)
        finding->kind = KIND_USE_AFTER_FREE;
    const struct allocation *allocation = allocation_at_fault(&device->allocations, fault->address);
    const bool lacks_peer_access = finding->kind == KIND_OUT_OF_BOUNDS && fault->actor.kernel && allocation &&
                                   allocation->state == ALLOCATION_LIVE &&
                                   !peers_reach(&device->peers, allocation);
    if (finding->kind == KIND_OUT_OF_BOUNDS && !lacks_peer_access)
        append_overrun(finding, fault, &object);
    else
        append_position(finding, &object);
    TEXT_APPEND(finding->headline, " of %s", object.phrase);
    TEXT_SET(finding->buffer, "%s", object.name);
    if (allocation && allocation->state != ALLOCATION_UNUSED)
        note_allocation(device, allocation, finding);

    if (lacks_peer_access)
        TEXT_APPEND(finding->headline, " on device %u, to which device %u has no peer access",
                    allocation->ordinal, peers_current(&device->peers));
    else if (finding->kind == KIND_USE_AFTER_FREE)
        TEXT_APPEND(finding->headline, ", which has been freed");
    else if (finding->kind == KIND_UNINITIALIZED)
        TEXT_APPEND(finding->headline, ", which was never written");
}

static void describe_actor(const struct device *device, const struct actor *actor, struct place *place)
{
    const struct kernel *kernel = modules_kernel_of(&device->modules, actor->kernel);
    if (kernel)
        TEXT_SET(place->function, "%s", kernel->short_name);
    else if (actor->kernel)
        name_as_written(place->function, sizeof place->function, actor->kernel->name);
    else if (actor->call)
        TEXT_SET(place->function, "%s", actor->call);
    if (actor->instruction)
        place_at_instruction(place, actor->instruction);
    place->has_thread = actor->kernel != NULL;
    memcpy(place->thread, actor->thread, sizeof place->thread);
    memcpy(place->block, actor->block, sizeof place->block);
}

static void describe_other(const struct device *device, const struct fault *fault, struct finding *finding)
{
    if (!fault->other.kernel && !fault->other.call)
        return;
    describe_actor(device, &fault->other, &finding->other);
    if (fault->kind == FAULT_RACE)
        TEXT_SET(finding->other_role, "the earlier %s", access_names[fault->other.access]);
    else
        TEXT_SET(finding->other_role, "another thread");
}

// The line of a helper such as load128 does not say which of its calls is at fault.
static void note_inlining(struct finding *finding, const struct place *place, const struct actor *actor)
{
    const struct ptx_location *own = actor->instruction ? ptx_own_location(actor->instruction) : NULL;
    char note[256] = "";
    for (const struct ptx_location *at = own ? own->inlined_at : NULL; at; at = at->inlined_at)
        if (!ptx_is_toolkit_header(at->file))
            TEXT_APPEND(note, "%s%s:%u", *note ? ", from " : "", basename(at->file), at->line);
    if (!*note)
        return;
    char line[sizeof note + 128];
    TEXT_SET(line, "%s:%u is called from %s", basename(place->file), place->line, note);
    if (!strstr(finding->notes, line))
        finding_add_note(finding, line);
}

void fault_to_finding(const struct device *device, const struct fault *fault, const struct geometry *launch,
                      struct finding *finding)
{
    *finding = (struct finding){.kind = meanings[fault->kind].kind};
    describe_actor(device, &fault->actor, &finding->place);
    describe_other(device, fault, finding);
    note_inlining(finding, &finding->place, &fault->actor);
    note_inlining(finding, &finding->other, &fault->other);
    if (fault->width) {
        describe_access(device, fault, finding);
        if (*fault->detail)
            TEXT_APPEND(finding->headline, ", %s", fault->detail);
    } else {
        TEXT_SET(finding->headline, "%s", *fault->detail ? fault->detail : meanings[fault->kind].headline);
    }

    const struct kernel *kernel = modules_kernel_of(&device->modules, fault->actor.kernel);
    if (!launch && kernel && kernel->is_loaded)
        launch = &kernel->last_launch;
    finding->has_launch = launch != NULL;
    if (launch)
        finding->launch = *launch;
}

void report_fault(struct device *device, enum fault_kind kind, const struct finding *finding)
{
    struct device_report *report = &device->report;
    report->out_of_budget |= kind == FAULT_BUDGET && !report_is_decided(report);
    report->may_deadlock |= kind == FAULT_DIVERGENCE || kind == FAULT_DEADLOCK;
    report_finding(report, finding);
}

void device_warn_of_closed_code(struct device *device, const char *function, const char *subject,
                                const char *why_unpatched)
{
    // The instrumented run of the same input has said what is checked.
    if (device->backend == BACKEND_UNMODIFIED || device->settings.is_outside_test)
        return;
    struct finding warning = {.kind = KIND_UNCHECKED};
    TEXT_SET(warning.place.function, "%s", function);
    TEXT_SET(warning.headline, "%s: only %s", subject,
             why_unpatched ? "a write just behind a buffer would be seen"
                           : "the bounds of global memory are checked, in machine code");
    if (why_unpatched)
        finding_add_note(&warning, why_unpatched);
    report_warning(&device->report, &warning);
}

void device_notice_fault(struct device *device)
{
    if (device->calls->has_fault && !report_is_decided(&device->report) && device->calls->has_fault(device))
        device->calls->collect(device);
}

void call_stack_of_caller(struct call_stack *stack, const char *caller)
{
    void *frames[COUNT_OF(stack->addresses) - 1];
    const int count = backtrace(frames, COUNT_OF(frames));
    stack->depth = 0;
    // A return address lies behind its call.
    if (caller)
        stack->addresses[stack->depth++] = caller - 1;
    for (int i = 0; i < count; i++)
        stack->addresses[stack->depth++] = (const char *)frames[i] - 1;
}

void call_stack_of_work(const struct device *device, struct call_stack *stack, const char *caller)
{
    if (device->graphs.node_stack)
        *stack = *device->graphs.node_stack;
    else if (device->settings.take_stack)
        device->settings.take_stack(stack);
    else
        call_stack_of_caller(stack, caller);
}

void place_at_stack(const struct device *device, const struct call_stack *stack, struct place *place)
{
    struct place found = {0};
    if (device->settings.locate)
        device->settings.locate(stack, &found);
    if (!*place->function)
        TEXT_SET(place->function, "%s", found.function);
    TEXT_SET(place->file, "%s", found.file);
    place->line = found.line;
}

static void refuse(struct device *device, struct finding finding)
{
    // Its other place is the caller, whose name a suppression may give as well as the call's.
    struct finding with_caller = finding;
    if (!finding.place.line || device->report.suppressions) {
        struct call_stack stack;
        call_stack_of_work(device, &stack, NULL);
        if (!finding.place.line)
            place_at_stack(device, &stack, &finding.place);
        with_caller = finding;
        place_at_stack(device, &stack, &with_caller.other);
    }
    if (report_suppress(&device->report, &with_caller))
        device->report.excused_thread = pthread_self();
    else
        report_finding(&device->report, &finding);
}

void device_refuse(struct device *device, const struct finding *finding)
{
    device_lock(device);
    // A kernel that is still running may hold the cause.
    if (!report_is_decided(&device->report))
        device->calls->collect(device);
    if (!report_is_decided(&device->report))
        refuse(device, *finding);
    device_unlock(device);
}

void device_refuse_call(struct device *device, enum finding_kind kind, const char *call, const char *format,
                        ...)
{
    struct finding finding = {.kind = kind};
    char rest[sizeof finding.headline];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rest, sizeof rest, format, arguments);
    va_end(arguments);
    TEXT_SET(finding.headline, "%s %s", call, rest);
    TEXT_SET(finding.place.function, "%s", call);
    device_refuse(device, &finding);
}
