// The sandbox and its watchdog, around a CUDA call that this file acts out.
#include "base/clock.h"
#include "harness/sandbox/sandbox.h"
#include "unit.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LAST_ENDING = 100 }; // plus its kind: the exit code of a process that did not outlive the call

static atomic_bool is_in_call, has_finished_call;

bool intercept_is_busy(void)
{
    return is_in_call;
}

static size_t no_work(void)
{
    return 0;
}

static void exit_with_kind(const struct ending *ending)
{
    _exit(LAST_ENDING + (int)ending->kind);
}

// The exit code is the ending's kind. The budget makes the deadlines 0.1 s and 1 s.
static int ending_of(void (*target)(void), void (*afterwards)(void))
{
    const pid_t child = fork();
    if (child == 0) {
        if (!sandbox_start(&(struct sandbox_hooks){.report_last_ending = exit_with_kind}, &(struct error){0}))
            _exit(LAST_ENDING - 1);
        const int kind = sandbox_call(target, &(struct allowance){1, .is_quick = true, no_work})->kind;
        if (afterwards)
            afterwards();
        _exit(kind);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void spin(double seconds)
{
    const double end = clock_seconds_of(CLOCK_THREAD_CPUTIME_ID) + seconds;
    while (clock_seconds_of(CLOCK_THREAD_CPUTIME_ID) < end)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static void loop(void)
{
    while (!has_finished_call)
        continue;
}

TEST(a_loop_is_left_by_a_jump)
{
    assert_int_equal(ending_of(loop, NULL), ENDED_BY_TIME);
}

// The launches make the time count, though it is spent inside a call.
static void launch_within_one_call(void)
{
    is_in_call = true;
    while (watchdog_lateness() == ON_TIME)
        watchdog_note_launch();
    spin(0.2);
    has_finished_call = true;
    is_in_call = false;
    sandbox_checkpoint(false);
}

static void require_finished_call(void)
{
    if (!has_finished_call)
        _exit(LAST_ENDING - 1);
}

TEST(a_late_target_is_left_only_when_its_cuda_call_has_returned)
{
    assert_int_equal(ending_of(launch_within_one_call, require_finished_call), ENDED_BY_TIME);
}

static void make_long_call(void)
{
    is_in_call = true;
    clock_sleep(1.3);
    is_in_call = false;
    sandbox_checkpoint(false);
}

TEST(time_in_a_cuda_call_does_not_count)
{
    assert_int_equal(ending_of(make_long_call, NULL), ENDED_BY_RETURN);
}

static void *leave(void *unused)
{
    (void)unused;
    sandbox_leave();
}

static void leave_on_other_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, leave, NULL);
    pthread_join(thread, NULL);
}

TEST(another_thread_never_jumps)
{
    assert_int_equal(ending_of(leave_on_other_thread, NULL), LAST_ENDING + ENDED_BY_LEAVING);
}

static void do_nothing(void)
{
}

TEST(a_call_that_has_returned_cannot_be_left)
{
    assert_int_equal(ending_of(do_nothing, sandbox_leave), LAST_ENDING + ENDED_BY_OWN_FAULT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_is_left_by_a_jump),
        cmocka_unit_test(a_late_target_is_left_only_when_its_cuda_call_has_returned),
        cmocka_unit_test(time_in_a_cuda_call_does_not_count),
        cmocka_unit_test(another_thread_never_jumps),
        cmocka_unit_test(a_call_that_has_returned_cannot_be_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
