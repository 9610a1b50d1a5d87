// Checks the executor against a GPU, form by form.
//
//     test_conformance recorded FILE   against the answers in FILE, with each build of the vector loops
//     test_conformance gpu             against this machine's GPU
//     test_conformance record FILE     writes this machine's GPU's answers to FILE
#include "base/text.h"
#include "conformance/answers.h"
#include "conformance/hardware.h"
#include "executor/arithmetic/vector.h"
#include "executor/executor.h"
#include "ptx/slots.h"
#include "require.h"

#include <jansson.h>
#include <stdlib.h>

enum { SOURCE_SLOT = 1, RESULT_SLOT = 2, EXIT_SKIPPED = 77 };

static struct arena arena;
static test_forms forms;
static char *module_text;
static struct ptx_module *module;
static sample_row sources[MAX_SOURCES], results[MAX_RESULTS], wanted[MAX_RESULTS];
static struct error error;

static struct executor *load_executor(void)
{
    static const struct numbering numbering;
    struct executor *executor = executor_create();
    require(executor_load(executor, (const struct ptx_module *const *)&module, &numbering, 1, &error),
            error.message);
    executor_set_slot(executor, SOURCE_SLOT, sources, sizeof sources);
    executor_set_slot(executor, RESULT_SLOT, results, sizeof results);
    return executor;
}

static bool run_on_executor(struct executor *executor, size_t index)
{
    const struct test_form *form = &forms.items[index];
    const struct feedback feedback = {
        .edges = arena_allocate(&arena, module->edge_count, 1),
        .edge_count = module->edge_count,
    };
    uint64_t addresses[] = {slot_start(SOURCE_SLOT), slot_start(RESULT_SLOT)};
    const struct executor_launch launch = {.kernel = module->functions[index],
                                           .grid = {SAMPLES / BLOCK_THREADS, 1, 1},
                                           .block = {BLOCK_THREADS, 1, 1},
                                           .arguments = (void *[]){&addresses[0], &addresses[1]}};
    memset(results, 0, form->result_count * sizeof *results);
    executor_begin_run(executor, &(struct executor_settings){.budget = 1000, .feedback = feedback});
    if (!executor_launch(executor, &launch, &error) || executor_fault(executor)) {
        printf("%s: %s\n", form->name, executor_fault(executor) ? "the kernel faulted" : error.message);
        return false;
    }
    answers_normalize(form, results);
    return true;
}

static void run_on_gpu(size_t index)
{
    require(hardware_run(index, sources, wanted, &error), error.message);
    answers_normalize(&forms.items[index], wanted);
}

static void open_gpu(char name[static 128])
{
    if (!hardware_open(name, &error)) {
        printf("skipped: %s\n", error.message);
        exit(EXIT_SKIPPED);
    }
    require(hardware_load(module_text, &error), error.message);
}

static int conclude(size_t failures, const char *device)
{
    printf("%zu forms, %d threads each: %zu failures against %s\n", forms.count, SAMPLES, failures, device);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int check_against_gpu(void)
{
    char device[128];
    open_gpu(device);
    struct executor *executor = load_executor();
    size_t failures = 0;
    for (size_t i = 0; i < forms.count; i++) {
        form_draw_sources(&forms.items[i], sources);
        run_on_gpu(i);
        failures +=
            !run_on_executor(executor, i) || !answers_agree(&forms.items[i], sources, results, wanted);
    }
    executor_destroy(executor);
    return conclude(failures, device);
}

static size_t count_failures(const json_t *answers)
{
    struct executor *executor = load_executor();
    size_t failures = 0;
    for (size_t i = 0; i < forms.count; i++) {
        const struct test_form *form = &forms.items[i];
        const char *summary = json_string_value(json_object_get(answers, form->name));
        require(summary || error_set(&error, "%s has no answers: record them on a GPU", form->name),
                error.message);
        form_draw_sources(form, sources);
        failures += !run_on_executor(executor, i) || !answers_match_summary(form, sources, results, summary);
    }
    executor_destroy(executor);
    return failures;
}

static int check_against_record(const char *path)
{
    json_error_t syntax;
    json_t *record = json_load_file(path, JSON_REJECT_DUPLICATES, &syntax);
    require(record || error_set(&error, "%s: %s", path, syntax.text), error.message);
    size_t failures = 0;
    for (enum vector_level level = VECTOR_NONE; level <= VECTOR_AVX512; level++) {
        const struct vector_loop *lower = vector_loops();
        vector_limit(level);
        const bool host_has_level = level == VECTOR_NONE || vector_loops() != lower;
        printf("vector level %d%s\n", level, host_has_level ? "" : ": skipped, as this host lacks it");
        failures += host_has_level ? count_failures(json_object_get(record, "answers")) : 0;
    }
    const int status = conclude(failures, json_string_value(json_object_get(record, "device")));
    json_decref(record);
    return status;
}

static int record_answers(const char *path)
{
    char device[128];
    open_gpu(device);
    json_t *answers = json_object(), *record = json_pack("{ss so}", "device", device, "answers", answers);
    for (size_t i = 0; i < forms.count; i++) {
        const struct test_form *form = &forms.items[i];
        require(!json_object_get(answers, form->name) || error_set(&error, "%s is listed twice", form->name),
                error.message);
        form_draw_sources(form, sources);
        run_on_gpu(i);
        char *summary = answers_summarize(form, wanted);
        json_object_set_new(answers, form->name, json_string(summary));
        free(summary);
    }
    require(json_dump_file(record, path, JSON_INDENT(1)) == 0 || error_set(&error, "cannot write %s", path),
            error.message);
    json_decref(record);
    return EXIT_SUCCESS;
}

int main(int count, char **arguments)
{
    forms = forms_expand(&arena);
    module_text = forms_module(&forms);
    module = ptx_parse(module_text, strlen(module_text), &error);
    require(module, error.message);
    if (count == 2 && text_equal(arguments[1], "gpu"))
        return check_against_gpu();
    if (count == 3 && text_equal(arguments[1], "recorded"))
        return check_against_record(arguments[2]);
    if (count == 3 && text_equal(arguments[1], "record"))
        return record_answers(arguments[2]);
    fprintf(stderr, "usage: %s recorded FILE | gpu | record FILE\n", arguments[0]);
    return EXIT_FAILURE;
}
