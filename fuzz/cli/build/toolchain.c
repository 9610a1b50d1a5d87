// Finds nvcc, AFL++ and the GPU's architecture.
#include "cli/build/toolchain.h"

#include "base/files.h"
#include "base/installation.h"
#include "base/process.h"
#include "base/text.h"
#include "campaign/afl.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>

// The first of `places` that exists, each taken from the folder where the program really lies.
static const char *find_near(struct arena *arena, const char *program, const char *const *places)
{
    const char *real = words_adopt(arena, realpath(program, NULL));
    for (; real && *places; places++) {
        const char *path = arena_format(arena, "%.*s%s", (int)(basename(real) - real), real, *places);
        const char *found = words_adopt(arena, realpath(path, NULL));
        if (found)
            return found;
    }
    return NULL;
}

static bool read_version(struct arena *arena, struct nvcc *nvcc, struct error *error)
{
    struct words command = {0};
    WORDS_ADD(arena, &command, nvcc->path, "--version");
    const char *output = words_run(arena, &command, error);
    if (!output)
        return false;
    const char *mark = strstr(output, ", V");
    if (!mark)
        return error_set(error, "%s is not NVIDIA's nvcc; name the real one with --nvcc", nvcc->path);
    nvcc->version = arena_text(arena, mark + 3, strspn(mark + 3, "0123456789."));
    // The runtime's structures and entry points differ between major versions.
    if (strtol(nvcc->version, NULL, 10) != CUDART_VERSION / 1000)
        return error_set(error,
                         "%s is from CUDA %s, but lanefuzz was built for CUDA %d; put that toolkit's nvcc "
                         "first in PATH, or build lanefuzz with this one",
                         nvcc->path, nvcc->version, CUDART_VERSION / 1000);
    return true;
}

// nvcc is asked, since the one in PATH may be a script that lies far from its toolkit. It says
// #$ LIBRARIES= "-L.../lib/stubs" "-L.../lib"
static const char *find_libraries(struct arena *arena, const char *nvcc)
{
    const char *const command[] = {nvcc, "--dryrun", "-E", "-x", "cu", "/dev/null", NULL};
    char *output = NULL;
    int status = 0;
    if (!process_run(&(struct process_settings){.arguments = command}, &output, &status, &(struct error){0}))
        return NULL;
    char *rest = strstr(words_adopt(arena, output), "#$ LIBRARIES=");
    const char *last = NULL;
    for (char *line = strsep(&rest, "\n"), *piece; (piece = strsep(&line, "\""));)
        if (text_starts_with(piece, "-L"))
            last = piece + strlen("-L");
    return last ? words_adopt(arena, realpath(last, NULL)) : NULL;
}

bool toolchain_find_nvcc(struct arena *arena, const char *given, struct nvcc *nvcc, struct error *error)
{
    nvcc->path = given ? given : words_adopt(arena, process_find("nvcc"));
    if (!nvcc->path) // scripts/setup links the toolkit that it has fetched
        nvcc->path = words_adopt(arena, installation_find("lib/lanefuzz/toolkit/bin/nvcc", error));
    if (!nvcc->path)
        return error_set(error,
                         "nvcc is not in PATH; install CUDA Toolkit %d and add its bin folder to PATH, as in "
                         "PATH=$PATH:/usr/local/cuda/bin",
                         CUDART_VERSION / 1000);
    nvcc->libraries = find_libraries(arena, nvcc->path);
    return read_version(arena, nvcc, error);
}

bool toolchain_check_path(const char *path, struct error *error)
{
    const char *special = strpbrk(path, "$`\"\\,\n");
    return !special ||
           error_set(error, "nvcc cannot take the '%c' in %s; use a path without it", *special, path);
}

const char *toolchain_find_afl_runtime(struct arena *arena, struct error *error)
{
    const char *folder = getenv("AFL_PATH");
    const char *chosen = folder ? arena_format(arena, "%s/afl-compiler-rt.o", folder) : NULL;
    if (chosen && file_exists(chosen))
        return chosen;
    const char *afl_fuzz = words_adopt(arena, afl_find(error));
    if (!afl_fuzz)
        return NULL;
    static const char *const places[] = {"../lib/afl/afl-compiler-rt.o", "../lib64/afl/afl-compiler-rt.o",
                                         "afl-compiler-rt.o", NULL};
    const char *found = find_near(arena, afl_fuzz, places);
    if (!found)
        error_set(error,
                  "AFL++'s afl-compiler-rt.o is not beside %s, nor in its ../lib/afl; install all of AFL++, "
                  "or set AFL_PATH to the folder that holds it",
                  afl_fuzz);
    return found;
}

int toolchain_local_architecture(void)
{
    // nvidia-smi answers without starting CUDA.
    const char *const command[] = {"nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader", NULL};
    char *output = NULL;
    int status = 0, lowest = 0;
    if (!process_run(&(struct process_settings){.arguments = command}, &output, &status, &(struct error){0}))
        return 0;
    for (char *rest = output, *line; status == 0 && (line = strsep(&rest, "\n"));) {
        const int architecture = (int)(strtod(line, NULL) * 10 + 0.5);
        if (architecture > 0 && (lowest == 0 || architecture < lowest))
            lowest = architecture;
    }
    free(output);
    return lowest;
}

// nvcc lists "compute_75", one to a line. A GPU compiles the PTX of any older architecture.
bool toolchain_fit_architecture(struct arena *arena, const struct nvcc *nvcc, struct flags *flags,
                                struct error *error)
{
    if (!flags->architecture_is_local)
        return true;
    struct words command = {0};
    WORDS_ADD(arena, &command, nvcc->path, "--list-gpu-arch");
    const char *list = words_run(arena, &command, error);
    if (!list)
        return false;
    const long local = strtol(flags->architecture, NULL, 10);
    long newest = 0;
    while ((list = strchr(list, '_'))) {
        const long known = strtol(++list, NULL, 10);
        newest = known <= local ? MAX(newest, known) : newest;
    }
    TEXT_SET(flags->architecture, "%ld", newest);
    return newest ||
           error_set(error,
                     "CUDA %s no longer compiles for this machine's GPU, of compute capability %ld.%ld; "
                     "use an older toolkit or, for the cpu back end, add `-- -arch=sm_80`",
                     nvcc->version, local / 10, local % 10);
}
