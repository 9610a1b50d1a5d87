#include "harness/checker/executor_checks.h"

#include "base/clock.h"
#include "device/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

// A race mostly shows in the first blocks, so a child has little time.
enum { MOST_CHILDREN = 8, CHILD_SECONDS = 1 };
// Snapshots may take a second, and then a tenth of the program's time.
static const double FREE_SECONDS = 1, SHARE_OF_TIME = 0.1;

// In memory that the child shares.
struct result {
    atomic_bool is_ready;
    bool has_started;
    struct device_report report;
};

// Under the device's lock.
static struct {
    struct child {
        pid_t id;
        struct result *result;
    } children[MOST_CHILDREN];
    size_t count;
    double first_time, seconds;
    struct result *own; // in a child
} checks;

static void become_child(struct device *device, const struct snapshot *snapshot, struct result *result)
{
    checks.own = result;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPROF, SIG_DFL);
    signal(SIGALRM, SIG_DFL);
    // It may also wait for a lock that another thread held at the fork.
    alarm(10 * CHILD_SECONDS);
    if (!snapshot_continue_on_executor(device, snapshot))
        _exit(0);
    result->has_started = true;
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = CHILD_SECONDS}, NULL);
}

// Any other finding may come from what the snapshot lacks, and is the GPU's to make.
static void take_result(struct device_report *report, const struct result *result)
{
    const struct device_report *theirs = &result->report;
    const bool is_found = result->is_ready && kind_needs_full_checks(theirs->finding.kind);
    const bool is_whole = is_found || (result->is_ready && !report_is_decided(theirs));
    report->repeated_launch_count += is_whole;
    report->partly_repeated_launch_count += !is_whole && result->has_started;
    if (!result->is_ready)
        return;
    suppressed_add(&report->suppressed, &theirs->suppressed);
    for (size_t i = 0; i < theirs->warning_count; i++)
        if (kind_needs_full_checks(theirs->warnings[i].kind))
            report_warning(report, &theirs->warnings[i]);
    if (!is_found)
        return;
    struct finding finding = theirs->finding;
    finding_add_note(&finding, "the executor saw this as it repeated the launch");
    report_finding(report, &finding);
}

static void reap(struct device *device, size_t index)
{
    const struct child child = checks.children[index];
    TEMP_FAILURE_RETRY(waitpid(child.id, NULL, __WALL));
    take_result(&device->report, child.result);
    munmap(child.result, sizeof *child.result);
    memmove(checks.children + index, checks.children + index + 1, (--checks.count - index) * sizeof child);
}

static void start_child(struct device *device, const struct snapshot *snapshot)
{
    struct result *result =
        mmap(NULL, sizeof *result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (result == MAP_FAILED)
        return;
    // Unlike fork, this runs none of the program's handlers, and the program's wait does not see the child.
    const pid_t id = (pid_t)syscall(SYS_clone, 0UL, NULL, NULL, NULL, NULL);
    if (id == 0)
        become_child(device, snapshot, result);
    else if (id > 0)
        checks.children[checks.count++] = (struct child){id, result};
    else
        munmap(result, sizeof *result);
}

static bool is_due(const struct device *device, const struct kernel *kernel, double now)
{
    // Waiting for the GPU would end a capture.
    return kernel->launch_count == 0 && !device->graphs.captures.count &&
           !device->graphs.has_foreign_captures && !report_is_decided(&device->report) &&
           checks.seconds < FREE_SECONDS + SHARE_OF_TIME * (now - checks.first_time);
}

void executor_checks_before_launch(struct device *device, const struct kernel *kernel)
{
    if (!device->settings.marks_unwritten || !kernel || !kernel->function)
        return;
    device_lock(device);
    const double start = clock_seconds();
    checks.first_time = checks.first_time ? checks.first_time : start;
    struct snapshot *snapshot = is_due(device, kernel, start) ? snapshot_take(device, kernel->module) : NULL;
    if (snapshot) {
        if (checks.count == MOST_CHILDREN)
            reap(device, 0);
        start_child(device, snapshot);
        snapshot_destroy(snapshot);
        checks.seconds += clock_seconds() - start;
    }
    // The child keeps the lock, for which threads that it does not have may be waiting.
    if (!checks.own)
        device_unlock(device);
}

void executor_checks_after_call(struct device *device)
{
    if (checks.own) {
        checks.own->report = device->report;
        checks.own->is_ready = true;
        _exit(0);
    }
    for (size_t i = checks.count; i-- > 0;)
        if (checks.children[i].result->is_ready)
            reap(device, i);
}

void executor_checks_finish(struct device *device)
{
    device_lock(device);
    while (checks.count && !report_is_decided(&device->report))
        reap(device, 0);
    device_unlock(device);
}
