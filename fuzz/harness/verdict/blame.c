#include "harness/verdict/blame.h"

#include "base/text.h"
#include "harness/api/buffers.h"
#include "harness/api/current.h"
#include "ptx/slots.h"

#include <libgen.h>
#include <signal.h>

static void describe_overrun(const struct buffer *buffer, const uint8_t *address, const char *verb,
                             struct finding *finding)
{
    const bool is_before = address < buffer->host_copy;
    const size_t distance =
        is_before ? buffer->host_copy - address : address - (buffer->host_copy + buffer->bytes);
    finding->kind = KIND_REFERENCE_FAULT;
    TEXT_SET(finding->buffer, "%s", buffer->name);
    TEXT_SET(finding->headline, "the host %s %zu byte%s %s of the host copy of \"%s\" (%zu %s)", verb,
             distance, text_plural(distance), is_before ? "before the start" : "past the end", buffer->name,
             buffer->bytes / buffer->element_bytes, buffer->type);
}

static const char *culprit(const struct finding *finding)
{
    return finding->kind == KIND_ASSERT ? "the launcher" : "the reference";
}

static void describe_crash(const struct ending *ending, struct finding *finding)
{
    size_t index, count;
    const struct buffer *buffers = buffers_list(&count);
    if (ending->has_address && host_copy_find(ending->address, &index) && index < count) {
        describe_overrun(&buffers[index], ending->address, "reached", finding);
    } else if (ending->has_address && address_is_in_slot((uintptr_t)ending->address)) {
        TEXT_SET(finding->headline, "%s used a device pointer on the host", culprit(finding));
        if (finding->kind == KIND_REFERENCE_FAULT)
            finding_add_note(finding,
                             "lf_host(p) gives a buffer's host copy, and lf_result(p) what the device holds");
    } else {
        TEXT_SET(finding->headline, "%s %s with SIG%s (%s)", culprit(finding),
                 ending->signal == SIGABRT ? "aborted" : "crashed", sigabbrev_np(ending->signal),
                 sigdescr_np(ending->signal));
        if (ending->has_address)
            TEXT_APPEND(finding->headline, " at address %#zx", (size_t)ending->address);
    }
}

// The line at which the watchdog stops a loop is a matter of chance, so it stays out of the signature.
static void describe_hang(struct finding *finding)
{
    finding->kind = KIND_HANG;
    TEXT_SET(finding->headline, "the host's code does not end, and has stopped filling the host copies");
    if (finding->place.line)
        TEXT_SET(finding->notes, "it was stopped in %s, %s:%u", finding->place.function,
                 basename(finding->place.file), finding->place.line);
    finding->place = (struct place){0};
    TEXT_SET(finding->place.function, "%s", current.plan.target->name);
}

static bool blame_for_damage(struct verdict *verdict)
{
    size_t count;
    const struct buffer *buffers = buffers_list(&count);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *damage = host_copy_find_damage(i);
        if (!damage)
            continue;
        verdict->outcome = OUTCOME_FINDING;
        verdict->finding = (struct finding){0};
        describe_overrun(&buffers[i], damage, "wrote", &verdict->finding);
        return true;
    }
    return false;
}

static void describe_own_fault(const struct ending *ending, struct error *error)
{
    if (!*ending->deed) {
        error_set(error, "%s", ending->notes);
        return;
    }
    struct place place = {0};
    host_place_find(&ending->stack, &place);
    error_set(error, "lanefuzz's own code %s", ending->deed);
    if (place.line)
        TEXT_APPEND(error->message, ", called from %s:%u", basename(place.file), place.line);
    TEXT_APPEND(error->message,
                ". Either the target has given it a bad pointer or damaged its heap, which a build with "
                "`-- -Xcompiler -fsanitize=address` shows, or this is a bug in lanefuzz%s%s",
                *ending->notes ? "\n" : "", ending->notes);
}

bool blame_host(const struct ending *ending, struct verdict *verdict)
{
    if (ending->kind == ENDED_BY_RETURN || ending->kind == ENDED_BY_LEAVING)
        return blame_for_damage(verdict);
    if (ending->kind == ENDED_BY_LACK_OF_MEMORY || ending->kind == ENDED_BY_LARGE_INPUT) {
        verdict->outcome = OUTCOME_SLOW;
        verdict->lacked_memory = ending->kind == ENDED_BY_LACK_OF_MEMORY;
        error_set(&verdict->error, "%s",
                  ending->is_past_limit
                      ? ending->deed
                      : "the host ran out of memory; raise its limit, or narrow the target's ranges");
        return true;
    }
    if (ending->kind == ENDED_BY_OWN_FAULT) {
        verdict->outcome = OUTCOME_ERROR;
        describe_own_fault(ending, &verdict->error);
        return true;
    }
    // Damage to the heap shows only later, so it is not known who was at work.
    const bool is_check = ending->kind == ENDED_BY_CHECK;
    const enum finding_kind kind =
        !is_check && buffers_reference_is_at_work() ? KIND_REFERENCE_FAULT : KIND_ASSERT;
    const bool is_refusal =
        ending->kind == ENDED_BY_EXIT || (ending->kind == ENDED_BY_SIGNAL && ending->signal == SIGABRT);
    if (is_refusal && current.plan.request->exit_discards) {
        verdict->outcome = OUTCOME_DISCARDED;
        error_set(&verdict->error, "the host's code %s",
                  ending->kind == ENDED_BY_EXIT ? ending->deed : "aborted");
        return true;
    }
    struct finding *finding = &verdict->finding;
    verdict->outcome = OUTCOME_FINDING;
    *finding = (struct finding){.kind = kind};
    host_place_find(&ending->stack, &finding->place);
    if (ending->kind == ENDED_BY_TIME)
        describe_hang(finding);
    else if (ending->kind == ENDED_BY_SIGNAL)
        describe_crash(ending, finding);
    else
        TEXT_SET(finding->headline, "%s %s", is_check ? "the host's code" : culprit(finding), ending->deed);
    if (*ending->notes)
        finding_add_note(finding, ending->notes);
    if (is_refusal && kind == KIND_ASSERT)
        finding_add_note(finding, "if this is how it rejects a shape, add lf_assume or pass --exit-discards");
    return true;
}
