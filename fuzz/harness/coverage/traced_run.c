#include "harness/coverage/traced_run.h"

#include "device/names.h"
#include "harness/coverage/host_arithmetic.h"
#include "harness/sandbox/limits.h"
#include "harness/sandbox/sandbox.h"
#include "harness/verdict/attempt.h"

// A target's function takes no argument.
static const struct target *traced_target;

// A long stretch behind a launch is the reference. One before it makes data, and ends with an upload.
static void leave_if_launched(void)
{
    if (current.buffers.has_launched)
        sandbox_leave();
}

COUNTS_AS_TARGET static void call_traced(void)
{
    host_arithmetic_begin(traced_target->function, &current.verdict->calculations, leave_if_launched);
    traced_target->function();
}

static void locate(const struct calculations *calculations, uint64_t site, struct place *place)
{
    const struct calculation *calculation = calculations_find(calculations, site);
    const void *code = calculation ? calculations->code[calculation - calculations->items] : NULL;
    *place = (struct place){0};
    if (code && calculation->is_on_host) {
        host_place_find(&(struct call_stack){1, {code}}, place);
    } else if (code) {
        const struct ptx_instruction *instruction = code;
        name_as_written(place->function, sizeof place->function, instruction->function->name);
        place_at_instruction(place, instruction);
    }
}

void traced_run(const struct target *target, const struct request *request, struct verdict *verdict)
{
    static struct attempt attempt;
    const struct target wrapper = {target->name, call_traced};
    struct plan plan = attempt_plan(&wrapper, request);
    plan.keeps_whole_outputs = true;
    plan.on_upload = host_arithmetic_resume;
    traced_target = target;
    limits_begin_input(&request->limits);
    attempt_run(&plan, &attempt, verdict);
    host_arithmetic_end();
    limits_end_input();
    locate(&verdict->calculations, request->site_to_locate, &verdict->finding.place);
    attempt_release();
}
