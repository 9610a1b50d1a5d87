// Calls and returns. Each function has registers of its own, which only a recursive call has to save, and
// each lane has its own stack of frames.
#include "base/text.h"
#include "executor/instructions/bounds.h"
#include "executor/instructions/builtins.h"
#include "executor/instructions/instructions.h"
#include "executor/report.h"

#include <stdlib.h>

struct call {
    const struct routine *callee; // NULL for an indirect call, or a builtin
    const struct builtin *builtin;
    // In the caller's frame.
    const struct layout *arguments, *results;
    size_t argument_count, result_count;
};

static uint8_t *frame_memory(const struct warp *warp, uint32_t depth, uint32_t lane)
{
    const struct object *object = &warp->levels.items[depth].object;
    return object->memory + lane * (object->bytes / WARP_LANES);
}

static struct level *prepare_level(struct warp *warp, uint32_t depth, uint64_t frame_bytes)
{
    if (depth == warp->levels.count)
        ARRAY_PUSH(warp->levels, (struct level){.object.space = PTX_LOCAL});
    struct level *level = &warp->levels.items[depth];
    level->object.bytes = frame_bytes * WARP_LANES;
    level->object.memory = reserve_memory(level->object.memory, &level->capacity, level->object.bytes);
    return level;
}

static void poison_frame(struct warp *warp, uint32_t depth, uint32_t lane, const struct routine *routine)
{
    struct executor *executor = warp->executor;
    struct object *object = &warp->levels.items[depth].object;
    uint8_t *memory = frame_memory(warp, depth, lane);
    memset(memory, executor->settings.poison, routine->local_bytes);
    if (is_checking(executor) && routine->local_bytes)
        checkers_unwritten(executor->checkers, object, (uint64_t)(memory - object->memory),
                           routine->local_bytes);
}

void enter_kernel(struct warp *warp)
{
    const struct program *program = warp->launch->program;
    const struct routine *kernel = kernel_routine(program);
    mark_edge(warp, kernel->edge);
    if (!uses_frames(program))
        return;
    struct level *level = prepare_level(warp, 0, kernel->frame_bytes);
    FOR_LANES (lane, warp->live) {
        warp->depths[lane] = 0;
        level->frames[lane].routine = kernel;
        poison_frame(warp, 0, lane, kernel);
    }
}

void release_levels(struct warp *warp)
{
    for (size_t depth = 0; depth < warp->levels.count; depth++) {
        struct level *level = &warp->levels.items[depth];
        FOR_ALL_LANES (lane)
            free(level->frames[lane].saved);
        free(level->object.memory);
        shadow_release(&level->object.shadow);
    }
    free(warp->levels.items);
}

static bool is_running(const struct warp *warp, uint32_t lane, const struct routine *routine)
{
    for (uint32_t depth = warp->depths[lane]; depth > 0; depth--)
        if (warp->levels.items[depth].frames[lane].routine == routine)
            return true;
    return false;
}

static void save_registers(const struct warp *warp, uint32_t lane, struct frame *frame)
{
    const uint32_t first = frame->routine->first_register, end = frame->routine->end_register;
    frame->saved = memory_require(reallocarray(frame->saved, end - first + 1, sizeof *frame->saved));
    for (uint32_t i = first; i < end; i++)
        frame->saved[i - first] = lane_value(&warp->registers[i], warp->shapes[i], lane);
}

static void restore_registers(const struct warp *warp, uint32_t lane, const struct frame *frame)
{
    const uint32_t first = frame->routine->first_register, end = frame->routine->end_register;
    for (uint32_t i = first; i < end; i++)
        set_lane_value(&warp->registers[i], warp->shapes[i], lane, frame->saved[i - first]);
}

// Returns whether the call is recursive.
static bool push_frame(struct warp *warp, const struct step *step, uint32_t lane,
                       const struct routine *callee)
{
    const bool recurses = is_running(warp, lane, callee);
    const uint32_t depth = ++warp->depths[lane];
    struct frame *frame =
        &prepare_level(warp, depth, warp->launch->program->callee_frame_bytes)->frames[lane];
    *frame = (struct frame){.routine = callee, .call = step, .saved = frame->saved, .has_saved = recurses};
    if (recurses)
        save_registers(warp, lane, frame);
    poison_frame(warp, depth, lane, callee);
    for (size_t i = 0; i < step->call->argument_count; i++) {
        const struct layout *from = &step->call->arguments[i], *to = &callee->parameters[i];
        memcpy(frame_memory(warp, depth, lane) + to->offset,
               frame_memory(warp, depth - 1, lane) + from->offset, MIN(to->bytes, from->bytes));
    }
    return recurses;
}

static const struct routine *indirect_callee(struct warp *warp, const struct step *step, uint32_t lane)
{
    const struct program *program = warp->launch->program;
    const uint64_t address = operand(warp, step, 0)->wide[lane];
    for (const struct routine *routine = program->routines.items; routine < kernel_routine(program);
         routine++)
        if (routine->address == address && call_fits(step->instruction, routine->function))
            return routine;
    struct fault *fault = raise_fault(warp, step, lane, FAULT_OUT_OF_BOUNDS);
    TEXT_SET(fault->detail, "a call through a pointer that is not the address of a function of its type");
    return NULL;
}

static const struct step *run_call(struct warp *warp, const struct step *step, uint32_t lanes)
{
    uint32_t recursing = 0;
    FOR_LANES (lane, lanes) {
        const struct routine *callee =
            step->call->callee ? step->call->callee : indirect_callee(warp, step, lane);
        if (!callee)
            return NULL;
        if (warp->depths[lane] + 1 == MAX_CALL_DEPTH) {
            struct fault *fault = raise_fault(warp, step, lane, FAULT_OUT_OF_BOUNDS);
            TEXT_SET(fault->detail, "the stack overflowed, %d calls deep", MAX_CALL_DEPTH);
            return NULL;
        }
        recursing |= (uint32_t)push_frame(warp, step, lane, callee) << lane;
        mark_edge(warp, callee->edge);
        warp_park(warp, warp->steps + callee->entry, 1U << lane, GROUP_READY);
    }
    if (recursing && !warp_charge_turn(warp, step, recursing))
        return NULL;
    warp_park(warp, step + 1, warp->active & ~lanes, GROUP_READY);
    return NULL;
}

static const struct step *run_return(struct warp *warp, const struct step *step, uint32_t lanes)
{
    FOR_LANES (lane, lanes) {
        const uint32_t depth = warp->depths[lane]--;
        const struct frame *frame = &warp->levels.items[depth].frames[lane];
        const struct routine *callee = frame->routine;
        for (size_t i = 0; i < frame->call->call->result_count; i++) {
            const struct layout *to = &frame->call->call->results[i], *from = &callee->results[i];
            memcpy(frame_memory(warp, depth - 1, lane) + to->offset,
                   frame_memory(warp, depth, lane) + from->offset, MIN(to->bytes, from->bytes));
        }
        if (warp->allocas.count)
            release_allocas(warp, 1U << lane, depth, 0);
        if (frame->has_saved)
            restore_registers(warp, lane, frame);
        warp_park(warp, frame->call + 1, 1U << lane, GROUP_READY);
    }
    warp_park(warp, step + 1, warp->active & ~lanes, GROUP_READY);
    return NULL;
}

static const struct step *run_builtin(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const struct call *call = step->call;
    warp->executor->footprint.is_incomplete = true;
    FOR_LANES (lane, lanes) {
        uint8_t *frame = frame_memory(warp, warp->depths[lane], lane);
        struct builtin_call context = {.warp = warp, .step = step, .lane = lane};
        for (size_t i = 0; i < call->argument_count; i++)
            memcpy(&context.arguments[i], frame + call->arguments[i].offset,
                   MIN(call->arguments[i].bytes, sizeof *context.arguments));
        const uint64_t result = call->builtin->run(&context);
        if (has_faulted(warp->executor))
            return NULL;
        if (call->result_count)
            memcpy(frame + call->results[0].offset, &result, MIN(call->results[0].bytes, sizeof result));
    }
    return step + 1;
}

// call (results), callee, (arguments), prototype; all but the callee are optional.
struct call_operands {
    const struct ptx_operand *results, *callee, *arguments;
};

static struct call_operands split_call(const struct ptx_instruction *call)
{
    static const struct ptx_operand none = {.kind = PTX_OPERAND_LIST};
    const struct ptx_operand *next = call->operands, *end = next + call->operand_count;
    struct call_operands operands;
    operands.results = next < end && next->kind == PTX_OPERAND_LIST ? next++ : &none;
    operands.callee = next < end ? next++ : &none;
    operands.arguments = next < end && next->kind == PTX_OPERAND_LIST ? next : &none;
    return operands;
}

bool call_fits(const struct ptx_instruction *call, const struct ptx_function *function)
{
    const struct call_operands operands = split_call(call);
    return !function->is_kernel && operands.arguments->item_count == function->parameter_count &&
           (!operands.results->item_count || operands.results->item_count == function->result_count);
}

// Moves a register into the frame, or out of it if the register is the step's destination.
static const struct step *run_passing(struct warp *warp, const struct step *step, uint32_t lanes)
{
    FOR_LANES (lane, lanes) {
        uint8_t *memory = frame_memory(warp, warp->depths[lane], lane) + step->value;
        if (step->destination_count)
            set_operand_value(warp, step, 0, lane, read_element(memory, sizeof(uint64_t)));
        else
            write_element(memory, sizeof(uint64_t), operand_value(warp, step, 0, lane));
    }
    return step + 1;
}

static void emit_passing(struct decoder *decoder, const struct ptx_operand *item, const struct layout *layout,
                         bool receives)
{
    if (item->kind == PTX_OPERAND_VARIABLE && item->variable->space == PTX_PARAM)
        return;
    const enum ptx_type type = item->kind == PTX_OPERAND_REGISTER ? item->variable->type : PTX_B64;
    (receives ? add_destination : add_source)(decoder, item, type);
    emit_step(decoder, (struct step){.run = run_passing, .value = (int64_t)layout->offset});
}

static void pass_formals(struct decoder *decoder, const struct ptx_variable *const *formals,
                         const struct layout *layouts, size_t count, bool receives)
{
    for (size_t i = 0; i < count; i++)
        if (formals[i]->space == PTX_REG)
            emit_passing(decoder, &(struct ptx_operand){.kind = PTX_OPERAND_REGISTER, .variable = formals[i]},
                         &layouts[i], receives);
}

void receive_parameters(struct decoder *decoder)
{
    const struct routine *routine = decoder->routine;
    pass_formals(decoder, routine->function->parameters, routine->parameters,
                 routine->function->parameter_count, true);
}

static const struct layout *list_layouts(struct decoder *decoder, const struct ptx_operand *list)
{
    struct routine *routine = decoder->routine;
    struct layout *layouts = arena_allocate(&decoder->program->arena, list->item_count, sizeof *layouts);
    for (size_t i = 0; i < list->item_count; i++) {
        const struct ptx_operand *item = &list->items[i];
        if (item->kind == PTX_OPERAND_VARIABLE && item->variable->space == PTX_PARAM &&
            item->variable->owner == routine->function) {
            layouts[i] = routine->locals[item->variable->index];
        } else {
            layouts[i] = (struct layout){.offset = decoder->declared_frame_bytes + i * sizeof(uint64_t),
                                         .bytes = sizeof(uint64_t)};
            routine->frame_bytes = MAX(routine->frame_bytes, layouts[i].offset + layouts[i].bytes);
        }
    }
    return layouts;
}

static void find_callee(struct decoder *decoder, struct call *call, const struct ptx_function *function)
{
    const uint64_t position = table_get(&decoder->routines, (uintptr_t)function, 0).number;
    if (position && call_fits(decoder->instruction, function))
        call->callee = &decoder->program->routines.items[position - 1];
    else if (function->has_body)
        refuse_instruction(decoder, "a call that does not match the parameters of %s", function->name);
    else if (!(call->builtin = find_builtin(function->name, call->argument_count)))
        refuse_instruction(decoder, "a call of %s, which no file of the target defines", function->name);
}

void decode_call(struct decoder *decoder)
{
    const struct call_operands operands = split_call(decoder->instruction);
    struct call *call = arena_allocate(&decoder->program->arena, 1, sizeof *call);
    *call = (struct call){.arguments = list_layouts(decoder, operands.arguments),
                          .results = list_layouts(decoder, operands.results),
                          .argument_count = operands.arguments->item_count,
                          .result_count = operands.results->item_count};
    decoder->program->has_calls = true;
    for (size_t i = 0; i < call->argument_count; i++)
        emit_passing(decoder, &operands.arguments->items[i], &call->arguments[i], false);
    if (operands.callee->kind == PTX_OPERAND_FUNCTION)
        find_callee(decoder, call, link_function(decoder->link, operands.callee->function));
    else
        add_source(decoder, operands.callee, PTX_U64);
    emit_step(decoder, (struct step){.run = call->builtin ? run_builtin : run_call,
                                     .may_park = !call->builtin,
                                     .checks_guess = call->callee && call->callee->checks_guess,
                                     .call = call});
    for (size_t i = 0; i < call->result_count; i++)
        emit_passing(decoder, &operands.results->items[i], &call->results[i], true);
}

void decode_return(struct decoder *decoder)
{
    const struct routine *routine = decoder->routine;
    const bool exits = decoder->instruction->opcode == PTX_OP_EXIT || routine->function == decoder->kernel;
    if (!exits)
        pass_formals(decoder, routine->function->results, routine->results, routine->function->result_count,
                     false);
    emit_step(decoder,
              (struct step){.run = exits ? run_exit : run_return, .may_park = true, .ends_path = true});
}
