#include "harness/sandbox/ending.h"

#include "base/host.h"
#include "base/text.h"
#include "harness/sandbox/host_copies.h"
#include "ptx/slots.h"

enum code_owner ending_culprit(const struct ending *ending)
{
    for (int i = 0; i < ending->stack.depth; i++) {
        const enum code_owner owner = code_owner(ending->stack.addresses[i]);
        if (owner == CODE_OF_TARGET || owner == CODE_OF_LANEFUZZ)
            return owner;
        // Further out are only the frames that have called the target.
        if (code_is_interpreter(ending->stack.addresses[i]))
            break;
    }
    return CODE_OF_LIBRARY;
}

bool ending_has_frame_of(const struct ending *ending, enum code_owner owner)
{
    for (int i = 0; i < ending->stack.depth; i++)
        if (code_owner(ending->stack.addresses[i]) == owner)
            return true;
    return false;
}

struct ending ending_of_signal(const siginfo_t *info, const void *context)
{
    enum { NEAR_BYTES = 4096 };
    struct ending ending = {.kind = ENDED_BY_SIGNAL, .signal = info->si_signo};
    ending.has_address = (ending.signal == SIGSEGV || ending.signal == SIGBUS) && info->si_code > 0 &&
                         info->si_code != SI_KERNEL;
    ending.address = ending.has_address ? info->si_addr : NULL;
    const uintptr_t stack = (uintptr_t)host_interrupted_stack(context);
    ending.is_stack_overflow = (uintptr_t)ending.address - (stack - NEAR_BYTES) < 2 * (uintptr_t)NEAR_BYTES;
    if (ending.is_stack_overflow)
        TEXT_SET(ending.notes, "its stack has overflowed");
    return ending;
}

struct ending ending_of_overrun(const struct heap_block *block)
{
    const uint8_t *damage = host_heap_find_damage(block), *end = block->begin + block->bytes;
    const bool is_before = damage < block->begin;
    const size_t distance = is_before ? block->begin - damage : damage - end;
    struct ending ending = {.kind = ENDED_BY_CHECK, .stack = {1, {block->allocator - 1}}};
    TEXT_SET(ending.deed, "wrote %zu byte%s %s of a heap block of %zu byte%s", distance,
             text_plural(distance), is_before ? "before the start" : "past the end", block->bytes,
             text_plural(block->bytes));
    TEXT_SET(ending.notes,
             "this is where the block was allocated or freed\nto see the line that wrote, build the "
             "target with `-- -Xcompiler -fsanitize=address`");
    return ending;
}

// lanefuzz hands the target's pointers on to memcpy and to CUDA, and runs on its stack.
static bool comes_of_targets_pointer(const struct ending *ending)
{
    size_t host_copy;
    return ending->has_address && ending_has_frame_of(ending, CODE_OF_TARGET) &&
           (code_owner(ending->stack.addresses[0]) != CODE_OF_LANEFUZZ || ending->is_stack_overflow ||
            host_heap_holds(ending->address) || host_copy_find(ending->address, &host_copy) ||
            address_is_in_slot((uintptr_t)ending->address));
}

void ending_assign_blame(struct ending *ending)
{
    struct heap_block block;
    if (ending->kind != ENDED_BY_CHECK && host_heap_find_damaged_block(&block)) {
        const struct ending effect = *ending;
        *ending = ending_of_overrun(&block);
        if (host_heap_holds(effect.address)) { // it was still writing
            ending->stack = effect.stack;
            ending->notes[0] = '\0';
        }
        return;
    }
    if ((ending->kind != ENDED_BY_SIGNAL && ending->kind != ENDED_BY_EXIT) ||
        ending_culprit(ending) != CODE_OF_LANEFUZZ || ending->is_stack_overflow ||
        comes_of_targets_pointer(ending))
        return;
    if (ending->kind == ENDED_BY_SIGNAL)
        TEXT_SET(ending->deed, "crashed with SIG%s", sigabbrev_np(ending->signal));
    ending->kind = ENDED_BY_OWN_FAULT;
}
