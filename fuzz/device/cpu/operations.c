#include "device/cpu/operations.h"

#include "base/text.h"
#include "device/faults.h"

uint32_t operation_add(struct device *device, const struct timeline *stream, const struct launch *launch)
{
    struct cpu *cpu = device->cpu;
    if (!device->settings.full_checks)
        return 0;
    ARRAY_PUSH(cpu->operations, (struct host_call){0});
    struct host_call *operation = &cpu->operations.items[cpu->operations.count - 1];
    // Unwinding takes as long as a small run. A launch's line is only a note, whereas a copy has no other
    // place.
    if (!launch || device->settings.keeps_stacks || device->settings.take_stack)
        call_stack_of_work(device, &operation->stack, launch ? launch->caller : NULL);
    operation->is_node = device->graphs.node_stack;
    operation->stream_number = stream->number;
    operation->ordinal = stream->ordinal;
    operation->is_per_thread = stream->is_per_thread;
    return (uint32_t)cpu->operations.count;
}

// NULL if the actor has none.
static const struct host_call *operation_of(const struct device *device, const struct actor *actor)
{
    const uint32_t number = actor->operation;
    return number && number <= device->cpu->operations.count ? &device->cpu->operations.items[number - 1]
                                                             : NULL;
}

static struct stream_name {
    char text[40];
} stream_name(const struct device *device, const struct host_call *operation)
{
    struct stream_name name;
    if (operation->stream_number)
        TEXT_SET(name.text, "stream %u", operation->stream_number);
    else
        TEXT_SET(name.text, "%s default stream", operation->is_per_thread ? "a thread's" : "the");
    if (device->peers.count > 1)
        TEXT_APPEND(name.text, " of device %u", operation->ordinal);
    return name;
}

// A copy has no line but the host's, so that becomes its place.
static void note_operation(const struct device *device, const struct actor *actor, const char *role,
                           struct place *place, struct finding *finding)
{
    const struct host_call *operation = operation_of(device, actor);
    if (!operation)
        return;
    struct place issued = {0};
    place_at_stack(device, &operation->stack, actor->kernel ? &issued : place);
    char note[sizeof finding->notes];
    if (operation->is_node)
        TEXT_SET(note, "%s%s was added to a graph", role, place->function);
    else
        TEXT_SET(note, "%s%s was %s on %s", role, place->function, actor->kernel ? "launched" : "issued",
                 stream_name(device, operation).text);
    if (issued.line)
        TEXT_APPEND(note, ", at %s:%u", basename(issued.file), issued.line);
    finding_add_note(finding, note);
}

void operations_describe(const struct device *device, const struct fault *fault, struct finding *finding)
{
    fault_to_finding(device, fault, NULL, finding);
    if (fault->kind == FAULT_RACE || device->settings.take_stack)
        note_operation(device, &fault->actor, "", &finding->place, finding);
    if (fault->kind != FAULT_RACE)
        return;
    if (fault->other.operation != fault->actor.operation)
        note_operation(device, &fault->other, "the earlier ", &finding->other, finding);
    const struct host_call *later = operation_of(device, &fault->actor),
                           *earlier = operation_of(device, &fault->other);
    if (later && earlier && later != earlier && later->is_node && earlier->is_node)
        finding_add_note(finding, "no path of edges or events leads from one of the two nodes to the other");
}
