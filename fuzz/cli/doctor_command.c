// lanefuzz doctor: finds each tool, then builds a small target and runs it on each back end.
#include "base/files.h"
#include "base/installation.h"
#include "base/process.h"
#include "base/quote.h"
#include "base/text.h"
#include "campaign/afl.h"
#include "cli/build/build.h"
#include "cli/build/toolchain.h"
#include "cli/command.h"
#include "cli/python_tool.h"
#include "protocol/python_file.h"

#include <cuda_runtime_api.h>
#include <errno.h>
#include <stdlib.h>

static const char probe_source[] =
    "#include <lanefuzz.h>\n"
    "__global__ void copy(const int *in, int *out) { *out = *in; }\n"
    "LF_TARGET(probe)\n"
    "{\n"
    "    int n = lf_size(\"n\", 1, 1);\n"
    "    int *in = lf_input(int, \"in\", n), *out = lf_output(int, \"out\", n);\n"
    "    copy<<<1, 1>>>(in, out);\n"
    "    *lf_host(out) = *lf_host(in);\n"
    "}\n";

static void print_row(const char *state, const char *subject, const char *text)
{
    print_harmless(stdout, "%-7s %-13s %s\n", state, subject, text);
    fflush(stdout);
}

// `found` is NULL if the check failed.
static bool report(const char *subject, const char *found, const struct error *error)
{
    print_row(found ? "ok" : "PROBLEM", subject, found ? found : error->message);
    return found != NULL;
}

// A user who has named a Python, as pip's command does, may have no use for nvcc.
static bool check_nvcc(struct arena *arena, bool wants_python)
{
    struct error error;
    struct nvcc nvcc;
    if (toolchain_find_nvcc(arena, NULL, &nvcc, &error))
        return report("nvcc", arena_format(arena, "%s (%s)", nvcc.path, nvcc.version), &error);
    if (wants_python)
        error_prefix(&error, "only C targets and extensions need it");
    print_row(wants_python ? "absent" : "PROBLEM", "nvcc", error.message);
    return false;
}

static bool check_search(struct arena *arena, bool builds_targets)
{
    struct error error;
    bool ok = report("afl-fuzz", words_adopt(arena, afl_find(&error)), &error);
    if (ok && builds_targets)
        ok = report("AFL++ runtime", toolchain_find_afl_runtime(arena, &error), &error);
    ok &= report("mutator", words_adopt(arena, installation_find("lib/lanefuzz/mutator.so", &error)), &error);
    return ok;
}

static bool runs_probe(struct arena *arena, const char *target, const char *backend, struct error *error)
{
    struct words command = {0};
    WORDS_ADD(arena, &command, "/proc/self/exe", "replay", target, "--backend", backend, "--set", "n=1");
    return words_run(arena, &command, error) ||
           error_set(error, "a correct kernel did not pass; the message above says why");
}

static bool check_backend(struct arena *arena, const char *target, const char *backend)
{
    struct error error;
    const bool ran = runs_probe(arena, target, backend, &error);
    return report(arena_format(arena, "%s back end", backend), ran ? "runs a kernel" : NULL, &error);
}

static bool check_gpu(struct arena *arena, const char *target)
{
    if (toolchain_local_architecture() == 0) {
        print_row("absent", "gpu back end", "nvidia-smi shows no GPU; kernels will run on the cpu back end");
        return true;
    }
    const char *mps = words_adopt(arena, process_find("nvidia-cuda-mps-control"));
    print_row(mps ? "ok" : "absent", "MPS",
              mps ? mps : "nvidia-cuda-mps-control is not in PATH; only one job will use each GPU");
    return check_backend(arena, target, "gpu");
}

static bool check_target(struct arena *arena)
{
    struct error error;
    const char *temporary = getenv("TMPDIR");
    char *folder = arena_format(arena, "%s/lanefuzz-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(folder)) {
        error_set(&error, "cannot make %s: %s; set TMPDIR to another folder", folder, strerror(errno));
        return report("build", NULL, &error);
    }
    struct build_request request = {.output = arena_format(arena, "%s/probe", folder)};
    WORDS_ADD(arena, &request.files, arena_format(arena, "%s/probe.cu", folder));
    const bool built = file_write(request.files.items[0], probe_source, strlen(probe_source), &error) &&
                       build_target(arena, &request, &error) && afl_check(request.output, &error);
    bool ok = report("build", built ? "compiles and links a target" : NULL, &error);
    if (built) {
        ok &= check_backend(arena, request.output, "cpu");
        ok &= check_gpu(arena, request.output);
    }
    folder_remove(folder, &error);
    return ok;
}

enum python_state { PYTHON_READY, PYTHON_ABSENT, PYTHON_BROKEN };

// fuzz/python/lanefuzz/_tools/doctor.py makes the rows.
static enum python_state check_python_packages(struct arena *arena, const char *if_absent,
                                               const char *if_broken)
{
    struct error error;
    char *rows = PYTHON_TOOL(arena, &error, "doctor", arena_format(arena, "%d", CUDART_VERSION / 1000));
    if (!rows) {
        print_row(if_broken, "Python", error.message);
        return PYTHON_BROKEN;
    }
    enum python_state worst = PYTHON_READY;
    for (char *row; (row = strsep(&rows, "\n"));) {
        const char *state = strsep(&row, "\t"), *subject = strsep(&row, "\t");
        if (!row)
            continue;
        if (text_equal(state, "broken")) {
            worst = PYTHON_BROKEN;
            state = if_broken;
        } else if (text_equal(state, "absent")) {
            worst = MAX(worst, PYTHON_ABSENT);
            state = if_absent;
        }
        print_row(text_equal(state, "optional") ? "absent" : state, subject, row);
    }
    return worst;
}

static enum python_state check_python(struct arena *arena, const char *if_absent, const char *if_broken)
{
    const enum python_state state = check_python_packages(arena, if_absent, if_broken);
    if (state != PYTHON_READY)
        return state;
    struct error error;
    const char *probe = words_adopt(arena, installation_find("lib/lanefuzz/python/probe.py", &error));
    const bool ran = probe && runs_probe(arena, probe, "cpu", &error);
    print_row(ran ? "ok" : if_broken, "Python target", ran ? "runs on the cpu back end" : error.message);
    return ran ? PYTHON_READY : PYTHON_BROKEN;
}

static bool check_all(struct arena *arena)
{
    const char *named = getenv(PYTHON_VARIABLE);
    const bool wants_python = named && *named;
    const bool has_nvcc = check_nvcc(arena, wants_python);
    bool ok = check_search(arena, has_nvcc || !wants_python);
    ok = ok && (has_nvcc ? check_target(arena) : wants_python);
    const bool needs_python = wants_python && !has_nvcc;
    const enum python_state python =
        check_python(arena, needs_python ? "PROBLEM" : "absent", wants_python ? "PROBLEM" : "absent");
    return ok && !(python == PYTHON_ABSENT && needs_python) && !(python == PYTHON_BROKEN && wants_python);
}

int command_doctor(int argc, char **argv)
{
    static const struct argp parser = {
        .doc =
            "Checks that this machine can build and run targets. It exits with 2 after a problem; a missing "
            "GPU is none, and nor is a missing PyTorch where C targets work.",
    };
    if (argp_parse(&parser, argc, argv, 0, NULL, NULL) != 0)
        return EXIT_TROUBLE;
    struct arena arena = {0};
    const bool ok = check_all(&arena);
    arena_release(&arena);
    return ok ? EXIT_CLEAN : EXIT_TROUBLE;
}
