#include "device/cpu/operations.h"

#include "base/text.h"
#include "device/faults.h"

uint32_t operation_add(struct device *device, const struct timeline *stream, const char *caller)
{
    struct cpu *cpu = device->cpu;
    if (!device->settings.full_checks)
        return 0;
    ARRAY_PUSH(cpu->operations, (struct host_call){0});
    struct host_call *operation = &cpu->operations.items[cpu->operations.count - 1];
    call_stack_of_caller(&operation->stack, caller);
    if (stream->number)
        TEXT_SET(operation->stream, "stream %u", stream->number);
    else
        TEXT_SET(operation->stream, "%s default stream", stream->is_per_thread ? "a thread's" : "the");
    return (uint32_t)cpu->operations.count;
}

// A copy has no line but the host's, so that becomes its place.
static void note_operation(const struct device *device, const struct actor *actor, const char *role,
                           struct place *place, struct finding *finding)
{
    if (actor->operation == 0 || actor->operation > device->cpu->operations.count)
        return;
    const struct host_call *operation = &device->cpu->operations.items[actor->operation - 1];
    struct place issued = {0};
    place_at_stack(device, &operation->stack, actor->kernel ? &issued : place);
    char note[sizeof finding->notes];
    TEXT_SET(note, "%s%s was %s on %s", role, place->function, actor->kernel ? "launched" : "issued",
             operation->stream);
    if (issued.line)
        TEXT_APPEND(note, ", at %s:%u", basename(issued.file), issued.line);
    finding_add_note(finding, note);
}

void operations_describe(const struct device *device, const struct fault *fault, struct finding *finding)
{
    fault_to_finding(device, fault, NULL, finding);
    if (fault->kind != FAULT_RACE)
        return;
    note_operation(device, &fault->actor, "", &finding->place, finding);
    if (fault->other.operation != fault->actor.operation)
        note_operation(device, &fault->other, "the earlier ", &finding->other, finding);
}
