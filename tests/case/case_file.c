// Case files as they are written, typed and damaged, and the wire.
#include "case/case_file.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "case/input_text.h"
#include "protocol/wire.h"
#include "unit.h"

#include <stdlib.h>
#include <unistd.h>

static char path[64];
static struct case_file file, again;
static struct error error;

// Through a file in memory: the fuzzing below would otherwise wait for the disk.
static bool read_bytes(const char *bytes, size_t size)
{
    FILE *stream = fopen(path, "w");
    fwrite(bytes, 1, size, stream);
    fclose(stream);
    return case_file_read(path, &file, &error);
}

static bool read_text(const char *text)
{
    return read_bytes(text, strlen(text));
}

static void assert_refused(const char *text, const char *message)
{
    assert_false(read_text(text));
    assert_holds(error.message, message);
}

TEST(the_written_form_is_pinned)
{
    static const char text[] =
        "[case]\nformat = 1\ntarget = window\nexpect = out-of-bounds\n\n"
        "[values]\nsize = 1\nblock.x = 2\ngain = 0.1\n\n"
        "[conditions]\nseed = 18446744073709551615\npattern = sorted\nserial_streams = yes\n\n"
        "[earlier.1.values]\nsize = 9\n\n[earlier.1.conditions]\nseed = 0\npattern = random\n\n"
        "[finding]\nkind = race\nthread = 1,0,0\nblock = 0,0,0\nfailures = 3\nruns = 10\n\n"
        "[platform]\nbackend = gpu\n";
    assert_true(read_text(text));
    assert_int_equal(file.expect, KIND_OUT_OF_BOUNDS);
    assert_int_equal(file.earlier[0].values[0].number.integer, 9);
    assert_true(file.input.conditions.seed == UINT64_MAX && file.finding.place.has_thread &&
                file.rate.runs == 10);
    assert_true(case_file_write(path, &file, &error));
    char *written = file_read(path, 1000, NULL, &error);
    assert_string_equal(written, text);
    free(written);
}

TEST(typed_and_saved_forms_read_like_the_clean_one)
{
    static const char *const forms[] = {
        "[values]\nsize = 10\nx = 0.5\n[conditions]\npattern = sparse\n",
        "\xef\xbb\xbf[values]\r\nsize = 10\r\nx = 0.5\r\n\r\n[conditions]\r\npattern = sparse",
        "[values]\rsize = 10\rx = 0.5\r[conditions]\rpattern = sparse\r",
        "  [ VALUES ]  \n\tsize=10\n      x : .5\n\n\n[Conditions]\n  Pattern = SPARSE  \n",
        "# why\n[values] ; these\nsize = 10# ten\nx = 5e-1;half\n[conditions]\npattern = \"sparse\"\n",
        "[conditions]\npattern = sparse\n[values]\nsize = 010\n[case]\nexpect =\n[values]\nx = +0.50\n",
        "[values]\nsize\xc2\xa0=\xc2\xa0'0xA'\nx = 0.5\nx = 0.5\n[conditions]\npattern = sparse\n",
        "[values]\nsize = 10\nx = 0.5\n[conditions]\npattern = sparse\n[finding]\nnew = key",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (!read_text(forms[i]))
            fail_msg("form %zu: %s", i, error.message);
        assert_string_equal(input_describe(&file.input).text, "size=10 x=0.5");
        assert_string_equal(conditions_describe(&file.input.conditions).text, "pattern=sparse");
    }
}

TEST(what_is_ambiguous_is_refused_by_its_line)
{
    assert_refused("[values]\nn = 1\n\nn = 2\n", "line 4: n is 2 here, but 1 on line 2");
    assert_refused("[values]\r\nn = 1,024\r\n", "line 2: n takes one number");
    assert_refused("[values]\nn = nan\n", "line 2");
    assert_refused("[values]\nn =\n", "line 2");
    assert_refused("[values]\nn 3\n", "line 2: expected NAME = VALUE");
    assert_refused("[values] n = 3\n", "line 1: a heading stands alone");
    assert_refused("n = 3\n", "line 1: \"n\" comes before any section");
    assert_refused("[value]\n", "line 1: there is no section [value]");
    assert_refused("[values]\n[conditions]\nsede = 1\n",
                   "line 3: [conditions] has no key \"sede\": use seed");
    assert_refused("[values]\n[conditions]\nseed = -1\n", "line 3: seed takes a whole number");
    assert_refused("[case]\nexpect = oob\n[values]\n", "line 2: expect takes pass, out-of-bounds");
    assert_refused("[values]\n[earlier.2.values]\n", "line 2");
    assert_refused("[new]\nwhat\n[case]\nformat = 2\n", "line 4: this lanefuzz reads format 1, not \"2\"");
    assert_refused("; nothing\n", "has no section [values]");
    assert_false(read_bytes("\xff\xfe[\0v\0", 6));
    assert_holds(error.message, "UTF-8");
}

TEST(limits_are_stated)
{
    char text[4096];
    TEXT_SET(text, "[values]\nn = 1 ; %0999d\n", 0);
    assert_true(read_text(text));
    TEXT_SET(text, "[values]\n[finding]\nnotes = %0999d\n", 0);
    assert_true(read_text(text));
    TEXT_SET(text, "[values]\n%0999d = 1\n", 0);
    assert_refused(text, "line 2: past the limits");
    TEXT_SET(text, "[values]\n");
    for (int i = 0; i <= INPUT_MAX_VALUES; i++)
        TEXT_APPEND(text, "n%d = 1\n", i);
    assert_refused(text, "line 66: no room for \"n64\"");
    assert_false(case_file_read("/dev/zero", &file, &error));
    assert_holds(error.message, "limit of 1048576 bytes");
}

static void make_awkward_text(struct random *random, char *text, size_t size)
{
    static const char *const pieces[] = {" ",        "\"",
                                         "'",        ";",
                                         "#",        "=",
                                         ":",        "+",
                                         "[",        "]",
                                         "\\",       "\\n",
                                         "\\x41",    "\n",
                                         "\r",       "\t",
                                         "\xc2\xa0", "\xef\xbb\xbf",
                                         "ü",        "\xff",
                                         "a",        "words and more"};
    memset(text, 0, size);
    for (size_t count = 1 + random_below(random, size / 3); count > 0; count--) {
        const char *piece = pieces[random_below(random, COUNT_OF(pieces))];
        if (strlen(text) + strlen(piece) < size)
            memcpy(text + strlen(text), piece, strlen(piece) + 1);
    }
}

TEST(any_text_and_number_survives_a_round_trip)
{
    struct random random = {1};
    for (int round = 0; round < 300; round++) {
        file = (struct case_file){.finding.kind = KIND_MISMATCH, .input.count = 2};
        make_awkward_text(&random, file.finding.notes, sizeof file.finding.notes);
        make_awkward_text(&random, file.finding.place.file, 12);
        make_awkward_text(&random, file.target, sizeof file.target);
        make_awkward_text(&random, file.input.values[0].name, 24);
        file.input.values[0].number.integer = round ? (int64_t)random_next(&random) : INT64_MIN;
        file.input.values[1] = (struct value){
            "real", {.real = round ? random_unit(&random) * 1e-9 : -0.0}, .range.kind = VALUE_REAL};
        assert_true(case_file_write(path, &file, &error));
        if (!case_file_read(path, &again, &error))
            fail_msg("%s", error.message);
        assert_string_equal(again.finding.notes, file.finding.notes);
        assert_string_equal(again.finding.place.file, file.finding.place.file);
        assert_string_equal(again.target, file.target);
        assert_memory_equal(again.input.values, file.input.values, 2 * sizeof(struct value));
    }
}

TEST(damaged_files_are_read_or_refused_by_name)
{
    struct random random = {2};
    for (int round = 0; round < 3000; round++) {
        char text[] =
            "[case]\nformat = 1\n[values]\nn = 1\n[earlier.1.values]\nn = 2\n[finding]\nnotes = \\x41\n"
            "notes += b\nthread = 1,2,3\n";
        for (int edit = 0; edit < 3; edit++)
            text[random_below(&random, sizeof text - 1)] = "[]=+\\\n\"0 9."[random_below(&random, 11)];
        assert_true(read_text(text) || text_starts_with(error.message, path));
    }
}

TEST(a_signature_ignores_the_folder_the_thread_and_the_order_of_a_race)
{
    struct finding a = {.kind = KIND_RACE,
                        .place = {"scan<float, 4>", "/a/scan.cu", 20},
                        .other = {"scan<float, 4>", "/a/scan.cu", 12}};
    struct finding b = {.kind = KIND_RACE,
                        .place = a.other,
                        .other = {"scan<float, 4>", "/b/scan.cu", 20, .has_thread = true}};
    assert_true(finding_signature(&a) == finding_signature(&b));
    assert_true(text_starts_with(finding_name(&a).text, "race-scan_float_4-"));
    b.other.line++;
    assert_false(finding_signature(&a) == finding_signature(&b));
    a = (struct finding){.kind = KIND_MISMATCH, .buffer = "../out"};
    b = (struct finding){.kind = KIND_MISMATCH, .buffer = "sums"};
    assert_false(finding_signature(&a) == finding_signature(&b));
    assert_true(text_starts_with(finding_name(&a).text, "mismatch-out-"));
}

TEST(a_verdict_crosses_the_wire_whole)
{
    static struct verdict sent =
                              {
                                  .outcome = OUTCOME_FINDING,
                                  .drawn = {{.seed = UINT64_MAX},
                                            1,
                                            {{"x",
                                              {.real = -0.1},
                                              {.kind = VALUE_REAL, .lo.real = -1, .hi.real = 1}}}},
                                  .finding = {.kind = KIND_HANG,
                                              .notes = "two\nlines",
                                              .has_launch = true,
                                              .launch = {{1, 2, 3}, {4, 5, 6}, 7}},
                                  .worker_spent = true,
                              },
                          received;
    verdict_warn(&sent, &(struct finding){.kind = KIND_IMPRECISE, .buffer = "out"});
    verdict_warn(&sent, &(struct finding){.kind = KIND_IMPRECISE, .buffer = "out", .headline = "again"});
    verdict_cover(&sent, 127);
    FILE *stream = tmpfile();
    assert_true(wire_send_verdict(stream, &sent));
    fputs("{\"wire\":0}\n", stream);
    rewind(stream);
    assert_true(wire_receive_verdict(stream, &received, &error));
    assert_int_equal(received.warning_count, 1);
    assert_memory_equal(&received.drawn, &sent.drawn, sizeof sent.drawn);
    assert_memory_equal(&received.finding, &sent.finding, sizeof sent.finding);
    assert_true(received.worker_spent && received.coverage[1] == (uint64_t)1 << 63);
    assert_false(wire_receive_verdict(stream, &received, &error));
    assert_holds(error.message, "another version");
    fclose(stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_written_form_is_pinned),
        cmocka_unit_test(typed_and_saved_forms_read_like_the_clean_one),
        cmocka_unit_test(what_is_ambiguous_is_refused_by_its_line),
        cmocka_unit_test(limits_are_stated),
        cmocka_unit_test(any_text_and_number_survives_a_round_trip),
        cmocka_unit_test(damaged_files_are_read_or_refused_by_name),
        cmocka_unit_test(a_signature_ignores_the_folder_the_thread_and_the_order_of_a_race),
        cmocka_unit_test(a_verdict_crosses_the_wire_whole),
    };
    TEXT_SET(path, "/dev/shm/lanefuzz-test-%d.case", getpid());
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failures;
}
