#include "harness/checker/page_faults.h"

#include "base/host.h"
#include "base/text.h"
#include "device/device.h"
#include "device/faults.h"
#include "harness/checker/reporter.h"

#include <signal.h>

static struct device *watched;
static struct sigaction programs_action;

static void report_device_pointer(const struct allocation *allocation, const struct call_stack *stack)
{
    struct finding finding = {.kind =
                                  allocation->state == ALLOCATION_LIVE ? KIND_ASSERT : KIND_USE_AFTER_FREE};
    TEXT_SET(finding.headline, "the host follows a pointer to %s, which %s",
             allocation_phrase(allocation).text,
             allocation->state != ALLOCATION_LIVE ? "has been freed"
             : allocation->host                   ? "it overruns"
                                                  : "is on the device");
    place_at_stack(watched, stack, &finding.place);
    report_finding(&watched->report, &finding);
    reporter_stop(&watched->report);
}

static void on_page_fault(int number, siginfo_t *info, void *context)
{
    struct call_stack stack;
    // One more, as if it were a return address.
    call_stack_of_caller(&stack, host_interrupted_instruction(context) + 1);
    if (info->si_code == SEGV_ACCERR && device_absorb_fault(watched, info->si_addr, &stack))
        return;
    const struct allocation *allocation =
        info->si_code > 0 ? allocation_at(&watched->allocations, info->si_addr) : NULL;
    if (allocation && allocation->state != ALLOCATION_UNUSED) {
        device_lock(watched);
        report_device_pointer(allocation, &stack);
    }
    if (programs_action.sa_flags & SA_SIGINFO) {
        programs_action.sa_sigaction(number, info, context);
    } else if (programs_action.sa_handler != SIG_DFL && programs_action.sa_handler != SIG_IGN) {
        programs_action.sa_handler(number);
    } else {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void page_faults_watch(struct device *device)
{
    // Later on, the system call is only worth it where the executor closes pages.
    if (watched && !(device->settings.full_checks && device->allocations.host_visible_count))
        return;
    watched = device;
    struct sigaction before;
    sigaction(
        SIGSEGV,
        &(struct sigaction){.sa_sigaction = on_page_fault, .sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART},
        &before);
    if (before.sa_sigaction != on_page_fault)
        programs_action = before;
}
