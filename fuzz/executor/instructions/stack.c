// alloca. Each block is an object of its own on the heap, so that it has exact bounds and outlives nothing.
#include "base/text.h"
#include "executor/checkers/checkers.h"
#include "executor/instructions/instructions.h"
#include "executor/report.h"

// All the local memory that a thread can have.
enum { STACK_BYTES = 512 << 10 };

// The stack pointer that a program sees is the number of the lane's blocks.
static uint32_t stack_height(const struct warp *warp, uint32_t lane)
{
    for (size_t i = warp->allocas.count; i-- > 0;)
        if (warp->allocas.items[i].lane == lane)
            return warp->allocas.items[i].height;
    return 0;
}

void release_allocas(struct warp *warp, uint32_t lanes, uint32_t depth, uint64_t height)
{
    size_t kept = 0;
    for (size_t i = 0; i < warp->allocas.count; i++) {
        const struct stack_block block = warp->allocas.items[i];
        if (has_lane(lanes, block.lane) && block.depth >= depth && block.height > height)
            heap_free(&warp->executor->heap, block.address);
        else
            warp->allocas.items[kept++] = block;
    }
    warp->allocas.count = kept;
}

static const struct step *run_alloca(struct warp *warp, const struct step *step, uint32_t lanes)
{
    struct executor *executor = warp->executor;
    FOR_LANES (lane, lanes) {
        const uint64_t bytes = operand_value(warp, step, 1, lane);
        struct object *object =
            bytes <= STACK_BYTES ? heap_allocate(&executor->heap, bytes, "a block from alloca") : NULL;
        if (!object) {
            struct fault *fault = raise_fault(warp, step, lane, FAULT_OUT_OF_BOUNDS);
            TEXT_SET(fault->detail, "the stack overflowed in an alloca of %llu bytes",
                     (unsigned long long)bytes);
            return NULL;
        }
        object->space = PTX_LOCAL;
        memset(object->memory, executor->settings.poison, bytes);
        if (is_checking(executor))
            checkers_fresh_object(executor->checkers, object);
        const struct stack_block block = {object->start, lane, warp->depths[lane],
                                          stack_height(warp, lane) + 1};
        ARRAY_PUSH(warp->allocas, block);
        set_operand_value(warp, step, 0, lane, object->start);
    }
    return step + 1;
}

static const struct step *run_stack_save(struct warp *warp, const struct step *step, uint32_t lanes)
{
    FOR_LANES (lane, lanes)
        set_operand_value(warp, step, 0, lane, stack_height(warp, lane));
    return step + 1;
}

static const struct step *run_stack_restore(struct warp *warp, const struct step *step, uint32_t lanes)
{
    FOR_LANES (lane, lanes)
        release_allocas(warp, 1U << lane, 0, operand_value(warp, step, 0, lane));
    return step + 1;
}

void decode_stack(struct decoder *decoder)
{
    const enum ptx_opcode opcode = decoder->instruction->opcode;
    const enum ptx_type type = decoder->instruction->types[0];
    if (opcode == PTX_OP_ALLOCA && type != PTX_U64)
        refuse_form(decoder);
    (opcode == PTX_OP_STACKRESTORE ? add_source : add_destination)(decoder, operand_at(decoder, 0), type);
    if (opcode == PTX_OP_ALLOCA)
        add_source(decoder, operand_at(decoder, 1), type);
    emit_step(decoder, (struct step){.run = opcode == PTX_OP_ALLOCA      ? run_alloca
                                            : opcode == PTX_OP_STACKSAVE ? run_stack_save
                                                                         : run_stack_restore});
}
