// The life of the MPS daemon, against a stand-in for its control program and one for the driver.
#include "campaign/mps.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "campaign/gpus.h"
#include "unit.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/lanefuzz-test-XXXXXX", log_path[64];
static struct error error;
static struct gpu_list gpus;

static void install_control(const char *script)
{
    char path[128];
    TEXT_SET(path, "%s/nvidia-cuda-mps-control", folder);
    assert_true(file_write(path, script, strlen(script), &error));
    assert_int_equal(chmod(path, 0700), 0);
    assert_true(file_write(log_path, "", 0, &error));
}

static const char working_control[] = "#!/bin/sh\n{ echo \"[$*]\"; cat; } >>\"${0%/*}/log\"\n";

static bool has_started_and_quit(void)
{
    char *log = file_read(log_path, 1024, NULL, &error);
    const bool has = log && text_starts_with(log, "[-d]\n[]\nquit");
    free(log);
    return has;
}

TEST(it_has_a_folder_of_its_own_and_quits)
{
    install_control(working_control);
    struct mps mps = {0};
    assert_true(mps_start(&mps, &gpus, &error));
    char pipes[64];
    TEXT_SET(pipes, "%s", getenv("CUDA_MPS_PIPE_DIRECTORY"));
    assert_true(folder_exists(pipes));
    assert_false(has_started_and_quit());
    mps_stop(&mps);
    assert_true(has_started_and_quit());
    assert_false(folder_exists(pipes));
    assert_null(getenv("CUDA_MPS_PIPE_DIRECTORY"));
}

TEST(it_quits_when_its_owner_is_killed)
{
    install_control(working_control);
    const pid_t owner = fork();
    if (owner == 0) {
        mps_start(&(struct mps){0}, &gpus, &error);
        raise(SIGKILL);
    }
    int status;
    assert_true(process_wait(owner, 30, &status));
    for (const double deadline = clock_seconds() + 30; !has_started_and_quit(); clock_sleep(0.01))
        assert_true(clock_seconds() < deadline);
}

static char *read_log(void)
{
    char *log = file_read(log_path, 1024, NULL, &error);
    assert_non_null(log);
    return log;
}

TEST(a_daemon_that_fails_leaves_nothing)
{
    install_control("#!/bin/sh\nprintf %s \"$CUDA_MPS_PIPE_DIRECTORY\" >\"${0%/*}/log\"\nexit 1\n");
    setenv("CUDA_MPS_PIPE_DIRECTORY", folder, true);
    struct mps mps = {0};
    assert_false(mps_start(&mps, &gpus, &error));
    assert_holds(error.message, "could not start");
    char *pipes = read_log();
    assert_holds(pipes, "lanefuzz-mps-");
    assert_false(folder_exists(pipes));
    assert_string_equal(getenv("CUDA_MPS_PIPE_DIRECTORY"), folder);
    free(pipes);
}

// Given "3,1", the daemon would call those GPUs 0 and 1, and a client with the same "3,1" would find none.
TEST(the_daemon_and_its_clients_name_gpus_by_uuid)
{
    static const char uuids[] =
        "GPU-03030303-0303-0303-0303-030303030303,GPU-01010101-0101-0101-0101-010101010101";
    install_control("#!/bin/sh\n[ \"$1\" != -d ] || printf %s \"$CUDA_VISIBLE_DEVICES\" >\"${0%/*}/log\"\n");
    setenv("CUDA_VISIBLE_DEVICES", "1,2,3", true);
    assert_true(gpus_select("2,0", &error));
    gpus_list(&gpus);
    struct mps mps = {0};
    assert_true(mps_start(&mps, &gpus, &error));
    char *of_daemon = read_log();
    assert_string_equal(of_daemon, uuids);
    assert_string_equal(getenv("CUDA_VISIBLE_DEVICES"), uuids);
    mps_stop(&mps);
    free(of_daemon);
}

TEST(devices_count_among_the_visible_ones)
{
    setenv("CUDA_VISIBLE_DEVICES", "97,98,99", true);
    assert_false(gpus_select("3", &error));
    assert_holds(error.message, "leaves fewer");
    assert_false(gpus_select("0;1", &error));
    assert_holds(error.message, "such as 0,2");
    assert_false(gpus_select("2, 0", &error));
    assert_holds(error.message, "not there");
    assert_string_equal(getenv("CUDA_VISIBLE_DEVICES"), "99,97");
}

int main(void)
{
    if (!mkdtemp(folder))
        return 1;
    TEXT_SET(log_path, "%s/log", folder);
    char *path = text_format("%s:%s", folder, getenv("PATH"));
    setenv("PATH", path, true);
    free(path);
    unsetenv("CUDA_MPS_PIPE_DIRECTORY");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_has_a_folder_of_its_own_and_quits),
        cmocka_unit_test(it_quits_when_its_owner_is_killed),
        cmocka_unit_test(a_daemon_that_fails_leaves_nothing),
        cmocka_unit_test(the_daemon_and_its_clients_name_gpus_by_uuid),
        cmocka_unit_test(devices_count_among_the_visible_ones),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    folder_remove(folder, &error);
    return failures;
}
