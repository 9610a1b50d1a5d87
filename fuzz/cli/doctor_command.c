// lanefuzz doctor: finds each tool, then builds a small target and runs it on each back end.
#include "base/files.h"
#include "base/installation.h"
#include "base/process.h"
#include "base/text.h"
#include "campaign/afl.h"
#include "cli/build/build.h"
#include "cli/build/toolchain.h"
#include "cli/command.h"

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
    printf("%-7s %-13s %s\n", state, subject, text);
    fflush(stdout);
}

// `found` is NULL if the check failed.
static bool report(const char *subject, const char *found, const struct error *error)
{
    print_row(found ? "ok" : "PROBLEM", subject, found ? found : error->message);
    return found != NULL;
}

static bool check_tools(struct arena *arena)
{
    struct error error;
    struct nvcc nvcc;
    const bool has_nvcc = toolchain_find_nvcc(arena, NULL, &nvcc, &error);
    bool ok =
        report("nvcc", has_nvcc ? arena_format(arena, "%s (%s)", nvcc.path, nvcc.version) : NULL, &error);
    ok &= report("afl-fuzz", words_adopt(arena, afl_find(&error)), &error) &&
          report("AFL++ runtime", toolchain_find_afl_runtime(arena, &error), &error);
    ok &= report("mutator", words_adopt(arena, installation_find("lib/lanefuzz/mutator.so", &error)), &error);
    return ok;
}

static bool check_backend(struct arena *arena, const char *target, const char *backend)
{
    struct words command = {0};
    WORDS_ADD(arena, &command, "/proc/self/exe", "replay", target, "--backend", backend, "--set", "n=1");
    struct error error;
    const bool ran = words_run(arena, &command, &error) != NULL;
    error_set(&error, "a correct kernel did not pass; the message above says why");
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

int command_doctor(int argc, char **argv)
{
    static const struct argp parser = {
        .doc =
            "Checks that this machine can build and run targets. It exits with 2 after a problem; a missing "
            "GPU is none.",
    };
    if (argp_parse(&parser, argc, argv, 0, NULL, NULL) != 0)
        return EXIT_TROUBLE;
    struct arena arena = {0};
    const bool ok = check_tools(&arena) && check_target(&arena);
    arena_release(&arena);
    return ok ? EXIT_CLEAN : EXIT_TROUBLE;
}
