// Child processes, and quoting as a real shell reads it.
#include "base/process.h"
#include "base/quote.h"
#include "base/text.h"
#include "unit.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void assert_text(char *made, const char *wanted)
{
    assert_string_equal(made, wanted);
    free(made);
}

static char *bash(const char *script, struct process_settings settings, int wanted_code)
{
    char *output;
    int status;
    struct error error;
    settings.arguments = (const char *[]){"bash", "-c", script, NULL};
    assert_true(process_run(&settings, &output, &status, &error));
    assert_int_equal(WEXITSTATUS(status), wanted_code);
    return output;
}

TEST(a_child_gets_its_folder_and_environment)
{
    setenv("REMOVED", "here", 1);
    setenv("REPLACED", "old", 1);
    const struct process_settings settings = {
        .environment = (const char *[]){"REMOVED", "REPLACED=new", NULL}, .folder = "/"};
    assert_text(bash("echo $PWD ${REMOVED-gone} $REPLACED; echo error >&2; exit 3", settings, 3),
                "/ gone new\nerror\n");
}

TEST(a_redirect_overrides_the_captured_output)
{
    const struct process_settings settings = {.redirect_count = 1,
                                              .redirects = {{STDERR_FILENO, PROCESS_NULL_DEVICE}}};
    assert_text(bash("echo kept; echo dropped >&2", settings, 0), "kept\n");
}

TEST(a_missing_program_is_an_error)
{
    struct error error;
    assert_int_equal(
        process_start(&(struct process_settings){.arguments = (const char *[]){"/no/such", NULL}}, &error),
        -1);
    assert_string_equal(error.message, "cannot run /no/such: No such file or directory");
    assert_null(process_find("no-such-program"));
}

TEST(a_child_dies_with_its_parent)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    const pid_t parent = fork();
    if (parent == 0) {
        const struct process_settings settings = {.arguments = (const char *[]){"sleep", "60", NULL}};
        _exit(process_start(&settings, &(struct error){0}) < 0);
    }
    close(ends[1]);
    int status;
    assert_true(process_wait(parent, 30, &status));
    assert_int_equal(status, 0);
    // The pipe hangs up once the sleeper has gone.
    assert_int_equal(poll(&(struct pollfd){.fd = ends[0]}, 1, 30000), 1);
    close(ends[0]);
}

TEST(stopping_falls_back_on_killing)
{
    const struct process_settings settings = {.arguments = (const char *[]){"sleep", "60", NULL},
                                              .own_group = true};
    const pid_t child = process_start(&settings, &(struct error){0});
    int status;
    assert_false(process_wait(child, 0, &status));
    assert_string_equal(process_ending(process_stop(child, SIGCONT, 0.01)).text,
                        "was killed by signal 9 (Killed)");
}

// With SIGCHLD ignored, the kernel drops the status.
TEST(a_status_that_is_lost_is_no_success)
{
    int status = 0;
    signal(SIGCHLD, SIG_IGN);
    const bool ran = process_run(&(struct process_settings){.arguments = (const char *[]){"false", NULL}},
                                 NULL, &status, &(struct error){0});
    signal(SIGCHLD, SIG_DFL);
    assert_true(ran);
    assert_int_not_equal(status, 0);
    assert_false(WIFEXITED(status) || WIFSIGNALED(status));
}

TEST(quoted_words_survive_the_shell)
{
    static const char *const words[] = {
        "plain-1.case",     "",     "a b",  "it's", "$(id) `id` \"x\" \\", "*", "~",
        "a\nb\t\x1b[0m'\\", "\xff", "größe"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        char *word = quote_word(words[i]), *script = text_format("printf %%s %s", word);
        assert_null(strpbrk(word, "\n\x1b\xff"));
        assert_text(bash(script, (struct process_settings){0}, 0), words[i]);
        free(script);
        free(word);
    }
    assert_text(quote_command((const char *[]){"run", "a b", "n=1", NULL}), "run 'a b' n=1");
}

TEST(control_characters_and_markup_stay_text)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    print_harmless(stream, "%s\n", "\x1b[2J\r\xc2\x9b\tü<");
    print_markup(stream, "%s", "<a href=\"x\">&'\x01\xff");
    fclose(stream);
    assert_text(text, "\\x1b[2J\\x0d\\xc2\\x9b\tü<\n&lt;a href=&quot;x&quot;&gt;&amp;&#39;\\x01\\xff");
    assert_text(quote_stray_bytes("ü\xfc\n"), "ü\\xfc\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_gets_its_folder_and_environment),
        cmocka_unit_test(a_redirect_overrides_the_captured_output),
        cmocka_unit_test(a_missing_program_is_an_error),
        cmocka_unit_test(a_child_dies_with_its_parent),
        cmocka_unit_test(stopping_falls_back_on_killing),
        cmocka_unit_test(a_status_that_is_lost_is_no_success),
        cmocka_unit_test(quoted_words_survive_the_shell),
        cmocka_unit_test(control_characters_and_markup_stay_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
