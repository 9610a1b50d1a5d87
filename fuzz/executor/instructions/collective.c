// Instructions for which the lanes named in a mask wait for each other: shuffles, votes and the like.
//
// The lanes that give one mask are a team. Since Volta they may arrive at different instructions, if those
// are of one kind. A mask may name lanes that have exited, or that the block never had.
#include "base/text.h"
#include "executor/checkers/checkers.h"
#include "executor/gather.h"
#include "executor/instructions/instructions.h"
#include "executor/report.h"

enum collective {
    SHUFFLE_UP,
    SHUFFLE_DOWN,
    SHUFFLE_BUTTERFLY,
    SHUFFLE_INDEX,
    VOTE_ALL,
    VOTE_ANY,
    VOTE_UNIFORM,
    VOTE_BALLOT,
    MATCH_ANY,
    MATCH_ALL,
    REDUCE_ADD,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_AND,
    REDUCE_OR,
    REDUCE_XOR,
    ELECT,
    CONVERGE,
    CONVERGE_FOR_MEMORY,
    SYNCHRONIZE,
};

// Every collective has the first four of these operands.
enum { RESULT, FLAG, MASK, VALUE, SHUFFLE_LANE, SHUFFLE_CLAMP };

struct meeting {
    struct warp *warp;
    const struct step *step;
    uint32_t lanes;            // of the team, at this step
    uint32_t team;             // all its live lanes
    const union lanes *values; // what each of those brought
};

INLINE void deliver(const struct meeting *meeting, const union lanes *results, uint32_t flags)
{
    merge_lanes(operand(meeting->warp, meeting->step, RESULT), results, SHAPE_NARROW, meeting->lanes);
    merge_mask(operand(meeting->warp, meeting->step, FLAG), flags, meeting->lanes);
}

INLINE void deliver_to_all(const struct meeting *meeting, uint32_t result, uint32_t flags)
{
    union lanes results;
    fill_lanes(&results, SHAPE_NARROW, result);
    deliver(meeting, &results, flags);
}

// Fills in the lane that each reads, as in the PTX manual's pseudo-code. Returns those for which it is in
// range.
INLINE uint32_t choose_sources(const struct meeting *meeting, union lanes *restrict sources)
{
    const enum collective kind = meeting->step->number;
    const uint32_t *operands = operand(meeting->warp, meeting->step, SHUFFLE_LANE)->narrow;
    const uint32_t *clamps = operand(meeting->warp, meeting->step, SHUFFLE_CLAMP)->narrow;
    const int32_t up = -(kind == SHUFFLE_UP), down = -(kind == SHUFFLE_DOWN);
    const int32_t butterfly = -(kind == SHUFFLE_BUTTERFLY), indexed = -(kind == SHUFFLE_INDEX);
    uint32_t in_range = 0;
    for (int32_t lane = 0; lane < WARP_LANES; lane++) {
        const int32_t given = operands[lane] & 31, segment = clamps[lane] >> 8 & 31;
        const int32_t bound = (lane & segment) | (clamps[lane] & 31 & ~segment);
        const int32_t source = ((lane - given) & up) | ((lane + given) & down) |
                               ((lane ^ given) & butterfly) |
                               (((lane & segment) | (given & ~segment)) & indexed);
        const bool is_valid = (source ^ up) <= (bound ^ up); // the other way round for a shuffle up
        sources->narrow[lane] = (uint32_t)(is_valid ? source : lane);
        in_range |= (uint32_t)is_valid << lane;
    }
    return in_range;
}

INLINE void shuffle(const struct meeting *meeting)
{
    const struct executor *executor = meeting->warp->executor;
    const uint32_t poison = (uint32_t)poison_word(executor);
    union lanes sources, results;
    const uint32_t in_range = choose_sources(meeting, &sources);
    uint32_t strays = 0;
    FOR_ALL_LANES (lane) {
        const uint32_t present = meeting->team >> sources.narrow[lane] & 1;
        results.narrow[lane] =
            (meeting->values->narrow[sources.narrow[lane]] & -present) | (poison & ~-present);
        strays |= (present ^ 1) << lane;
    }
    deliver(meeting, &results, in_range);
    strays &= meeting->lanes;
    if (strays && is_checking(executor))
        checkers_stray_shuffle(meeting->warp, meeting->step, first_lane(strays),
                               sources.narrow[first_lane(strays)]);
}

INLINE void vote(const struct meeting *meeting)
{
    const uint32_t ballot = meeting->values->mask & meeting->team;
    const enum collective kind = meeting->step->number;
    const bool all = ballot == meeting->team, any = ballot != 0;
    const bool outcome = kind == VOTE_ALL ? all : kind == VOTE_ANY ? any : all || !any;
    deliver_to_all(meeting, ballot, outcome ? ALL_LANES : 0);
}

static void match(const struct meeting *meeting)
{
    const enum shape shape = operand_shape(meeting->warp, meeting->step, VALUE);
    union lanes peers = {0};
    FOR_LANES (lane, meeting->lanes)
        FOR_LANES (other, meeting->team)
            peers.narrow[lane] |= (uint32_t)(lane_value(meeting->values, shape, lane) ==
                                             lane_value(meeting->values, shape, other))
                                  << other;
    const bool all = peers.narrow[first_lane(meeting->lanes)] == meeting->team;
    if (meeting->step->number == MATCH_ANY)
        deliver(meeting, &peers, 0);
    else
        deliver_to_all(meeting, all ? meeting->team : 0, all ? ALL_LANES : 0);
}

static uint32_t combine(const struct step *step, uint32_t a, uint32_t b)
{
    const bool is_less = step->is_signed ? (int32_t)a < (int32_t)b : a < b;
    switch (step->number) {
    case REDUCE_ADD:
        return a + b;
    case REDUCE_MIN:
        return is_less ? a : b;
    case REDUCE_MAX:
        return is_less ? b : a;
    case REDUCE_AND:
        return a & b;
    case REDUCE_OR:
        return a | b;
    default:
        return a ^ b;
    }
}

// Negative zero is the lesser zero. A NaN loses to a number, unless .NaN asks otherwise.
static uint32_t extreme_float(const struct meeting *meeting)
{
    enum { INFINITE = 0x7f800000, NOT_A_NUMBER = INT32_MAX };
    const struct ptx_instruction *instruction = meeting->step->instruction;
    const uint32_t kept = ptx_has(instruction, "abs") ? INT32_MAX : UINT32_MAX;
    uint32_t result = NOT_A_NUMBER;
    FOR_LANES (lane, meeting->team) {
        const uint32_t value = meeting->values->narrow[lane] & kept;
        const bool is_less = (value | result) >> 31 ? value > result : value < result;
        if ((value & INT32_MAX) > INFINITE && ptx_has(instruction, "NaN"))
            return NOT_A_NUMBER;
        if ((value & INT32_MAX) <= INFINITE &&
            (result == NOT_A_NUMBER || is_less == (meeting->step->number == REDUCE_MIN)))
            result = value;
    }
    return result;
}

static void reduce(const struct meeting *meeting)
{
    uint32_t result = meeting->values->narrow[first_lane(meeting->team)];
    FOR_LANES (lane, meeting->team & (meeting->team - 1))
        result = combine(meeting->step, result, meeting->values->narrow[lane]);
    deliver_to_all(meeting, meeting->step->instruction->types[0] == PTX_F32 ? extreme_float(meeting) : result,
                   0);
}

VECTOR_FUNCTION(void, meet, (const struct meeting *meeting), (meeting))
{
    const enum collective kind = meeting->step->number;
    if (kind <= SHUFFLE_INDEX)
        shuffle(meeting);
    else if (kind <= VOTE_BALLOT)
        vote(meeting);
    else if (kind <= MATCH_ALL)
        match(meeting);
    else if (kind <= REDUCE_XOR)
        reduce(meeting);
    else if (kind == ELECT)
        deliver_to_all(meeting, first_lane(meeting->team), 1U << first_lane(meeting->team));
    if (is_checking(meeting->warp->executor))
        checkers_warp_meeting(meeting->warp, meeting->team,
                              kind == SYNCHRONIZE           ? MEETING_SYNCWARP
                              : kind == CONVERGE_FOR_MEMORY ? MEETING_MATRIX
                                                            : MEETING_EXCHANGE);
}

static uint32_t mask_of(const struct warp *warp, const struct step *step, uint32_t lanes)
{
    return operand(warp, step, MASK)->narrow[first_lane(lanes)];
}

VECTOR_FUNCTION(uint32_t, lanes_with_mask, (const struct warp *warp, const struct step *step, uint32_t mask),
                (warp, step, mask))
{
    return lanes_equal_to(operand(warp, step, MASK), mask);
}

// The lanes of the group that wait in the team.
static uint32_t members_in(const struct warp *warp, const struct group *group, enum collective kind,
                           uint32_t mask)
{
    if (group->state != GROUP_AT_COLLECTIVE || group->step->number != kind)
        return 0;
    return group->lanes & lanes_with_mask(warp, group->step, mask);
}

static bool complete_team(struct warp *warp, enum collective kind, uint32_t mask)
{
    union lanes values = {0};
    uint32_t team = 0;
    for (uint32_t i = 0; i < warp->group_count; i++) {
        const struct group *group = &warp->groups[i];
        const uint32_t members = members_in(warp, group, kind, mask);
        if (members)
            merge_lanes(&values, operand(warp, group->step, VALUE), operand_shape(warp, group->step, VALUE),
                        members);
        team |= members;
    }
    if (team != (mask & warp->live))
        return false;
    for (uint32_t i = warp->group_count; i-- > 0;) {
        const uint32_t members = members_in(warp, &warp->groups[i], kind, mask);
        if (!members)
            continue;
        const struct group group = warp_take_group(warp, i);
        meet(&(struct meeting){warp, group.step, members, team, &values});
        warp_park(warp, group.step, group.lanes & ~members, GROUP_AT_COLLECTIVE);
        warp_park(warp, group.step + 1, members, GROUP_READY);
    }
    return true;
}

bool complete_collective(struct warp *warp)
{
    for (uint32_t i = 0; i < warp->group_count; i++) {
        const struct group group = warp->groups[i];
        for (uint32_t rest = group.state == GROUP_AT_COLLECTIVE ? group.lanes : 0; rest;) {
            const uint32_t mask = mask_of(warp, group.step, rest);
            if (complete_team(warp, group.step->number, mask))
                return true;
            rest &= ~lanes_with_mask(warp, group.step, mask);
        }
    }
    return false;
}

void report_stuck_collective(struct warp *warp)
{
    const struct group *stuck = warp->groups;
    while (stuck->state != GROUP_AT_COLLECTIVE)
        stuck++;
    const uint32_t mask = mask_of(warp, stuck->step, stuck->lanes);
    struct fault *fault = raise_fault(warp, stuck->step, first_lane(stuck->lanes), FAULT_DIVERGENCE);
    for (const struct group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        const uint32_t missing = group->lanes & mask & ~members_in(warp, group, stuck->step->number, mask);
        if (!missing)
            continue;
        fault->other = thread_actor(warp->launch, warp->first_thread + first_lane(missing), group->step);
        TEXT_SET(fault->detail, "the mask 0x%08x of %s names lane %u, which %s", mask,
                 stuck->step->instruction->spelling, first_lane(missing),
                 group->step == stuck->step ? "gives another mask" : "waits elsewhere");
        return;
    }
}

static const struct step *run_collective(struct warp *warp, const struct step *step, uint32_t lanes)
{
    uint32_t waiting = 0;
    for (uint32_t rest = lanes; rest;) {
        const uint32_t mask = mask_of(warp, step, rest), members = rest & lanes_with_mask(warp, step, mask);
        if (members & ~mask) {
            struct fault *fault = raise_fault(warp, step, first_lane(members & ~mask), FAULT_DIVERGENCE);
            TEXT_SET(fault->detail, "lane %u runs %s with the mask 0x%08x, which leaves it out",
                     first_lane(members & ~mask), step->instruction->spelling, mask);
            return NULL;
        }
        if (members == (mask & warp->live))
            meet(&(struct meeting){warp, step, members, members, operand(warp, step, VALUE)});
        else
            waiting |= members;
        rest &= ~members;
    }
    if (!waiting)
        return step + 1;
    warp_divert(warp, step, waiting, step, GROUP_AT_COLLECTIVE);
    complete_collective(warp);
    return NULL;
}

#ifdef __x86_64__
// As run_collective, with a shortcut for a whole warp that is one team.
AVX512 static const struct step *run_shuffle(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const words *masks = (const words *)operand(warp, step, MASK),
                *values = (const words *)operand(warp, step, VALUE);
    if (lanes != ALL_LANES || differ(UINT16_MAX, masks[0] & masks[1], every(ALL_LANES)))
        return run_collective(warp, step, lanes);
    const words low = values[0], high = values[1];
    uint32_t in_range = 0;
    FOR_HALVES(half)
    {
        const words own = POSITIONS + half * HALF,
                    given = ((const words *)operand(warp, step, SHUFFLE_LANE))[half] & 31,
                    clamp = ((const words *)operand(warp, step, SHUFFLE_CLAMP))[half],
                    segment = clamp >> 8 & 31, bound = (own & segment) | (clamp & 31 & ~segment);
        words source = own ^ given;
        if (step->number == SHUFFLE_UP)
            source = own - given;
        else if (step->number == SHUFFLE_DOWN)
            source = own + given;
        else if (step->number == SHUFFLE_INDEX)
            source = (own & segment) | (given & ~segment);
        const __mmask16 valid = step->number == SHUFFLE_UP ? are_at_most(UINT16_MAX, bound + given, own)
                                                           : are_at_most(UINT16_MAX, source, bound);
        ((words *)operand(warp, step, RESULT))[half] = pick(low, high, choose(valid, source, own));
        in_range |= (uint32_t)valid << half * HALF;
    }
    operand(warp, step, FLAG)->mask = in_range;
    if (is_checking(warp->executor))
        checkers_warp_meeting(warp, ALL_LANES, MEETING_EXCHANGE);
    return step + 1;
}
#endif

static step_function *fastest_function(enum collective kind)
{
#ifdef __x86_64__
    if (kind <= SHUFFLE_INDEX && vector_level() == VECTOR_AVX512)
        return run_shuffle;
#endif
    (void)kind;
    return run_collective;
}

static void add_common_operands(struct decoder *decoder, const struct ptx_operand *result,
                                const struct ptx_operand *flag, const struct ptx_operand *mask)
{
    add_destination(decoder, result, PTX_B32);
    add_destination(decoder, flag, PTX_PRED);
    add_source(decoder, mask, PTX_B32);
}

// For the usual form: result|flag, value, ..., mask.
static void add_usual_operands(struct decoder *decoder, size_t mask_position, enum ptx_type type)
{
    const struct ptx_operand *results = operand_at(decoder, 0);
    add_common_operands(decoder, element_at(results, 0), element_at(results, 1),
                        operand_at(decoder, mask_position));
    add_source(decoder, operand_at(decoder, 1), type);
}

static void emit_collective(struct decoder *decoder, enum collective kind)
{
    struct program *program = decoder->program;
    program->syncs_warps = true;
    program->reach = MAX(program->reach, REACH_WARP);
    emit_step(decoder, (struct step){.run = fastest_function(kind),
                                     .may_park = true,
                                     .number = kind,
                                     .is_signed = decoder->instruction->types[0] == PTX_S32});
}

static enum collective choose_kind(struct decoder *decoder, enum collective first, const char *const *names,
                                   uint32_t count)
{
    const uint32_t position = which_modifier(decoder, names, count);
    if (position == count || !has_modifier(decoder, "sync"))
        refuse_form(decoder);
    return first + position;
}

void decode_shuffle(struct decoder *decoder)
{
    static const char *const names[] = {"up", "down", "bfly", "idx"};
    const enum collective kind = choose_kind(decoder, SHUFFLE_UP, names, COUNT_OF(names));
    add_usual_operands(decoder, 4, PTX_B32);
    add_source(decoder, operand_at(decoder, 2), PTX_B32);
    add_source(decoder, operand_at(decoder, 3), PTX_B32);
    emit_collective(decoder, kind);
}

void decode_vote(struct decoder *decoder)
{
    static const char *const names[] = {"all", "any", "uni", "ballot"};
    const enum collective kind = choose_kind(decoder, VOTE_ALL, names, COUNT_OF(names));
    const struct ptx_operand *result = operand_at(decoder, 0);
    add_common_operands(decoder, kind == VOTE_BALLOT ? result : &SINK_OPERAND,
                        kind == VOTE_BALLOT ? &SINK_OPERAND : result, operand_at(decoder, 2));
    add_source(decoder, operand_at(decoder, 1), PTX_PRED);
    emit_collective(decoder, kind);
}

void decode_match(struct decoder *decoder)
{
    static const char *const names[] = {"any", "all"};
    add_usual_operands(decoder, 2, decoder->instruction->types[0]);
    emit_collective(decoder, choose_kind(decoder, MATCH_ANY, names, COUNT_OF(names)));
}

void decode_redux(struct decoder *decoder)
{
    static const char *const names[] = {"add", "min", "max", "and", "or", "xor"};
    add_usual_operands(decoder, 2, PTX_B32);
    emit_collective(decoder, choose_kind(decoder, REDUCE_ADD, names, COUNT_OF(names)));
}

void decode_elect(struct decoder *decoder)
{
    add_usual_operands(decoder, 1, PTX_B32);
    emit_collective(decoder, ELECT);
}

static void emit_wait(struct decoder *decoder, const struct ptx_operand *mask, enum collective kind)
{
    add_common_operands(decoder, &SINK_OPERAND, &SINK_OPERAND, mask);
    add_source_register(decoder, TRUE_REGISTER);
    emit_collective(decoder, kind);
}

void decode_warp_sync(struct decoder *decoder)
{
    emit_wait(decoder, operand_at(decoder, 0), SYNCHRONIZE);
}

void emit_syncwarp(struct decoder *decoder)
{
    emit_wait(decoder, &(struct ptx_operand){.kind = PTX_OPERAND_INTEGER, .value = ALL_LANES}, SYNCHRONIZE);
}

void emit_convergence(struct decoder *decoder, bool accesses_memory)
{
    static const struct ptx_operand everyone = {.kind = PTX_OPERAND_INTEGER, .value = ALL_LANES};
    emit_wait(decoder, &everyone, accesses_memory ? CONVERGE_FOR_MEMORY : CONVERGE);
}

static const struct step *run_activemask(struct warp *warp, const struct step *step, uint32_t lanes)
{
    FOR_LANES (lane, lanes)
        operand(warp, step, 0)->narrow[lane] = lanes;
    return step + 1;
}

void decode_activemask(struct decoder *decoder)
{
    decoder->program->needs_whole_blocks = true;
    add_destination(decoder, operand_at(decoder, 0), PTX_B32);
    emit_step(decoder, (struct step){.run = run_activemask});
}
