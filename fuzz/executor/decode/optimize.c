// Makes a decoded program cheaper to run, in two passes.
//
// Hoisting moves what is the same for every thread into the prologue. Allocation finds the temporaries:
// registers that live within one stretch of steps during which no other lane of the warp runs. They share a
// few places in the register file, which keeps it in the cache, and a step may overwrite them without sparing
// inactive lanes.
#include "executor/decode/passes.h"

#include <stdlib.h>
#include <string.h>

struct usage {
    uint32_t writes;
    uint32_t alias;    // the register that it is a copy of, or itself
    bool is_invariant; // filled by the prologue
    bool is_fixed;     // filled before the first step
    bool is_kept;      // no temporary
    uint32_t stretch;  // in which it first occurs; 0 if it does not
    uint32_t last_step;
    uint32_t place; // in the register file; 0 until it has one
};

struct optimizer {
    struct program *program;
    struct usage *usages;
    uint8_t *shapes; // of the registers as the decoder numbered them
    ARRAY(uint32_t) free_places[SHAPE_COUNT];
};

static void count_writes(struct optimizer *optimizer)
{
    const struct program *program = optimizer->program;
    struct usage *usages = optimizer->usages;
    for (uint32_t i = 0; i < program->shapes.count; i++)
        usages[i].alias = i;
    for (size_t i = 0; i < program->steps.count; i++)
        for (uint32_t j = 0; j < program->steps.items[i].destination_count; j++)
            usages[program->steps.items[i].operands[j]].writes++;
    for (size_t i = 0; i < program->prologue.count; i++) {
        struct usage *usage = &usages[program->prologue.items[i].operands[0]];
        usage->is_invariant = usage->is_fixed = true;
    }
    for (int i = 0; i < INDEX_REGISTER_COUNT; i++)
        usages[program->index_registers[i]].is_fixed = true;
    usages[TRUE_REGISTER].is_fixed = true;
}

static void follow_aliases(const struct optimizer *optimizer, struct step *step)
{
    step->guard = optimizer->usages[step->guard].alias;
    for (uint32_t i = step->destination_count; i < step->operand_count; i++)
        step->operands[i] = optimizer->usages[step->operands[i]].alias;
}

// True if the step no longer has to run in its place.
static bool hoist_step(struct optimizer *optimizer, const struct step *step)
{
    struct usage *usages = optimizer->usages;
    if (!step->compute || step->guard != TRUE_REGISTER)
        return false;
    for (uint32_t i = 0; i < step->destination_count; i++)
        if (usages[step->operands[i]].writes != 1)
            return false;
    if (step->copies && usages[step->operands[1]].is_fixed) {
        usages[step->operands[0]].alias = step->operands[1];
        return true;
    }
    for (uint32_t i = step->destination_count; i < step->operand_count; i++)
        if (!usages[step->operands[i]].is_invariant)
            return false;
    for (uint32_t i = 0; i < step->destination_count; i++)
        usages[step->operands[i]].is_invariant = usages[step->operands[i]].is_fixed = true;
    ARRAY_PUSH(optimizer->program->prologue, *step);
    return true;
}

static void hoist(struct optimizer *optimizer)
{
    struct program *program = optimizer->program;
    struct step *steps = program->steps.items;
    uint32_t *moved = memory_allocate(program->steps.count + 1, sizeof *moved);
    uint32_t kept = 0;
    for (size_t i = 0; i < program->steps.count; i++) {
        follow_aliases(optimizer, &steps[i]);
        if (!hoist_step(optimizer, &steps[i]))
            steps[kept++] = steps[i];
        moved[i + 1] = kept;
    }
    program->steps.count = kept;
    for (uint32_t i = 0; i < kept; i++) {
        follow_aliases(optimizer, &steps[i]);
        steps[i].target = moved[steps[i].target];
    }
    for (size_t i = 0; i < program->routines.count; i++) {
        struct routine *routine = &program->routines.items[i];
        routine->entry = moved[routine->entry];
        routine->end = moved[routine->end];
    }
    free(moved);
}

static void note_use(struct usage *usage, uint32_t stretch, uint32_t step, bool overwrites)
{
    usage->is_kept |= usage->stretch ? usage->stretch != stretch : !overwrites;
    usage->stretch = usage->stretch ? usage->stretch : stretch;
    usage->last_step = step;
}

static void find_temporaries(struct optimizer *optimizer)
{
    const struct program *program = optimizer->program;
    bool *begins_stretch = memory_allocate(program->steps.count + 1, sizeof *begins_stretch);
    for (size_t i = 0; i < program->steps.count; i++) {
        const struct step *step = &program->steps.items[i];
        begins_stretch[step->target] = true;
        begins_stretch[i] |= step->may_park;
        begins_stretch[i + 1] |= step->may_park || step->jumps;
    }
    uint32_t stretch = 1;
    for (uint32_t i = 0; i < program->steps.count; i++) {
        struct step *step = &program->steps.items[i];
        step->begins_stretch = begins_stretch[i];
        stretch += begins_stretch[i];
        note_use(&optimizer->usages[step->guard], stretch, i, false);
        for (uint32_t j = step->operand_count; j-- > 0;)
            note_use(&optimizer->usages[step->operands[j]], stretch, i,
                     j < step->destination_count && step->guard == TRUE_REGISTER && !step->may_park);
    }
    free(begins_stretch);
}

static bool is_temporary(const struct usage *usage)
{
    return !usage->is_kept && !usage->is_fixed;
}

static uint32_t place_of(struct optimizer *optimizer, uint32_t number)
{
    struct usage *usage = &optimizer->usages[number];
    const uint8_t shape = optimizer->shapes[number];
    if (usage->place || number == TRUE_REGISTER)
        return usage->place;
    if (is_temporary(usage) && optimizer->free_places[shape].count) {
        usage->place = optimizer->free_places[shape].items[--optimizer->free_places[shape].count];
    } else {
        usage->place = (uint32_t)optimizer->program->shapes.count;
        ARRAY_PUSH(optimizer->program->shapes, shape);
    }
    return usage->place;
}

static void free_if_dead(struct optimizer *optimizer, uint32_t number, uint32_t step)
{
    struct usage *usage = &optimizer->usages[number];
    if (is_temporary(usage) && usage->last_step == step) {
        ARRAY_PUSH(optimizer->free_places[optimizer->shapes[number]], usage->place);
        usage->last_step = UINT32_MAX;
    }
}

static enum directness directness_of(const struct optimizer *optimizer, const struct step *step)
{
    if (step->guard != TRUE_REGISTER)
        return NEVER_DIRECT;
    for (uint32_t i = 0; i < step->destination_count; i++)
        if (!is_temporary(&optimizer->usages[step->operands[i]]))
            return DIRECT_IF_CONVERGED;
    return ALWAYS_DIRECT;
}

// Sources are freed only once the destinations have their places, so that a load cannot overwrite its
// address.
static void allocate_step(struct optimizer *optimizer, struct step *step, uint32_t index)
{
    uint32_t numbers[STEP_MAX_OPERANDS + 1];
    step->overwrites = directness_of(optimizer, step);
    step->directness = step->compute ? step->overwrites : NEVER_DIRECT;
    for (uint32_t i = 0; i <= step->operand_count; i++) {
        uint32_t *operand = i < step->operand_count ? &step->operands[i] : &step->guard;
        numbers[i] = *operand;
        *operand = place_of(optimizer, *operand);
    }
    for (uint32_t i = 0; i <= step->operand_count; i++)
        free_if_dead(optimizer, numbers[i], index);
}

static void allocate(struct optimizer *optimizer)
{
    struct program *program = optimizer->program;
    program->shapes.count = TRUE_REGISTER + 1;
    for (int i = 0; i < INDEX_REGISTER_COUNT; i++)
        program->index_registers[i] = place_of(optimizer, program->index_registers[i]);
    for (size_t i = 0; i < program->prologue.count; i++)
        allocate_step(optimizer, &program->prologue.items[i], UINT32_MAX);
    for (size_t i = 0; i < program->routines.count; i++) {
        struct routine *routine = &program->routines.items[i];
        routine->first_register = (uint32_t)program->shapes.count;
        for (uint32_t j = routine->entry; j < routine->end; j++)
            allocate_step(optimizer, &program->steps.items[j], j);
        routine->end_register = (uint32_t)program->shapes.count;
    }
}

void optimize_program(struct program *program)
{
    const size_t count = program->shapes.count;
    struct optimizer optimizer = {.program = program,
                                  .usages = memory_allocate(count, sizeof *optimizer.usages),
                                  .shapes = memcpy(memory_allocate(count, 1), program->shapes.items, count)};
    count_writes(&optimizer);
    hoist(&optimizer);
    find_temporaries(&optimizer);
    allocate(&optimizer);
    for (int shape = 0; shape < SHAPE_COUNT; shape++)
        free(optimizer.free_places[shape].items);
    free(optimizer.shapes);
    free(optimizer.usages);
}
