#include "harness/checker/poison.h"

#include "base/clock.h"
#include "device/poison.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// Of each kernel. A fork before every launch would cost a long program more than its kernels.
enum { FORKED_LAUNCHES = 4 };

static _Thread_local struct {
    bool is_forked;
    pid_t child; // 0 in the child
    int socket;
    double start;
} launch;

static void await_turn(struct device *device)
{
    char go;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (recv(launch.socket, &go, 1, 0) != 1)
        _exit(0);
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    device_change_poison(device);
}

void poison_before_launch(struct device *device, const struct kernel *kernel)
{
    if (!device->settings.full_checks || !kernel)
        return;
    device_lock(device);
    int sockets[2];
    if (kernel->launch_count >= FORKED_LAUNCHES ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0) {
        device_unlock(device);
        return;
    }
    // Unlike fork, this runs none of the program's handlers, and the program's wait does not see the child.
    launch.child = (pid_t)syscall(SYS_clone, 0UL, NULL, NULL, NULL, NULL);
    launch.is_forked = true;
    launch.socket = sockets[launch.child == 0];
    close(sockets[launch.child != 0]);
    launch.start = clock_seconds();
    if (launch.child == 0)
        await_turn(device);
}

static struct finding *find_unwritten_read(struct device_report *report)
{
    for (size_t i = 0; i < report->warning_count; i++)
        if (report->warnings[i].kind == KIND_UNINITIALIZED)
            return &report->warnings[i];
    return NULL;
}

// False also if the child does not answer: another poison may well make a loop endless.
static bool child_disagrees(struct device *device)
{
    enum { LEAST_SECONDS = 10, SLOWDOWN = 10 };
    uint64_t theirs;
    if (send(launch.socket, "", 1, MSG_NOSIGNAL) != 1)
        return false;
    const uint64_t ours = device_hash_results(device);
    const double seconds = LEAST_SECONDS + SLOWDOWN * (clock_seconds() - launch.start);
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = launch.socket, .events = POLLIN}, 1,
                                   (int)MIN(1000 * seconds, INT32_MAX))) > 0 &&
           recv(launch.socket, &theirs, sizeof theirs, 0) == sizeof theirs && theirs != ours;
}

void poison_after_call(struct device *device)
{
    if (!launch.is_forked)
        return;
    launch.is_forked = false;
    if (launch.child == 0) {
        const uint64_t hash = device_hash_results(device);
        _exit(send(launch.socket, &hash, sizeof hash, MSG_NOSIGNAL) < 0);
    }
    struct device_report *report = &device->report;
    struct finding *read = launch.child > 0 ? find_unwritten_read(report) : NULL;
    // In a race, the read may have come before the write that was meant for it.
    if (read && !report->must_stop && !kind_needs_full_checks(report->finding.kind) &&
        child_disagrees(device)) {
        finding_add_note(read, "another poison in that place changes what the kernel does");
        report->finding = *read;
        *read = report->warnings[--report->warning_count];
    }
    close(launch.socket);
    if (launch.child > 0) {
        kill(launch.child, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(launch.child, NULL, __WALL));
    }
    device_unlock(device);
}
