#include "cli/build/plan.h"

#include "base/text.h"
#include "cli/build/binaries.h"
#include "intercept/families.h"

// What is known of the user's code.
struct survey {
    struct words files; // whose calls are intercepted
    struct symbols symbols;
    struct words static_runtime; // its functions, if a checked library holds it; any of them may be called
    bool passes_through[HANDLES_NONE + 1];
};

static void add_once(struct arena *arena, struct words *words, const char *word)
{
    if (!words_hold(words, word))
        WORDS_ADD(arena, words, word);
}

// Only those members of an archive count that the target needs, and a trial link picks them.
static bool survey_objects(const struct linker *linker, const struct words *objects, const struct plan *plan,
                           struct survey *survey, struct error *error)
{
    struct arena *arena = linker->arena;
    if (plan->users.archives.count) {
        const char *merged = arena_format(arena, "%s/merged.o", linker->drafts);
        struct words command = {0};
        WORDS_ADD(arena, &command, "ld", "-r", "--strip-debug", "--allow-multiple-definition", "-o", merged,
                  "--start-group");
        words_add_all(arena, &command, objects->items);
        words_add_all(arena, &command, plan->users.archives.items);
        WORDS_ADD(arena, &command, "--end-group");
        if (!words_run(arena, &command, error))
            return error_prefix(error, "cannot read the static libraries");
        WORDS_ADD(arena, &survey->files, merged);
    } else {
        words_add_all(arena, &survey->files, objects->items);
    }
    return !survey->files.count ||
           binary_read_symbols(arena, "--extern-only", survey->files.items, &survey->symbols, error);
}

static bool survey_static_runtime(const struct linker *linker, const struct symbols *library,
                                  struct survey *survey, struct error *error)
{
    struct arena *arena = linker->arena;
    struct symbols runtime = {0};
    if (!linker->nvcc.libraries)
        return error_set(error, "%s does not say where the CUDA runtime is", linker->nvcc.path);
    const char *path = arena_format(arena, "%s/libcudart_static.a", linker->nvcc.libraries);
    if (!binary_read_symbols(arena, "--extern-only", (const char *[]){path, NULL}, &runtime, error))
        return false;
    for (size_t i = 0; i < runtime.defined.count; i++)
        if (family_of(runtime.defined.items[i]) && words_hold(&library->defined, runtime.defined.items[i]))
            add_once(arena, &survey->static_runtime, runtime.defined.items[i]);
    return true;
}

// A library that is left as it is may be given any handle, unless its imports show otherwise.
static void survey_unchecked(struct arena *arena, const char *path, const struct symbols *dynamic,
                             struct plan *plan, struct survey *survey)
{
    const bool has_kernels = binary_has_kernels(path);
    if (has_kernels)
        WORDS_ADD(arena, &plan->unchecked, path);
    for (size_t i = 0; i < dynamic->undefined.count; i++)
        survey->passes_through[family_own_handles(dynamic->undefined.items[i])] = true;
    if (has_kernels && !words_hold(&dynamic->undefined, "__cudaRegisterFatBinary"))
        survey->passes_through[HANDLES_OF_GRAPHS] = survey->passes_through[HANDLES_OF_POOLS] = true;
}

static bool survey_shared_library(const struct linker *linker, const char *path, struct plan *plan,
                                  struct survey *survey, struct error *error)
{
    struct arena *arena = linker->arena;
    struct symbols dynamic = {0}, all = {0};
    const char *const files[] = {path, NULL};
    if (!binary_read_symbols(arena, "--dynamic", files, &dynamic, error) ||
        (linker->checks_shared_libraries && !binary_read_symbols(arena, NULL, files, &all, error)))
        return false;
    const bool has_static_runtime = words_hold(&all.defined, "__cudaRegisterFatBinary");
    const bool is_stripped = binary_has_kernels(path) && !has_static_runtime &&
                             !words_hold(&dynamic.undefined, "__cudaRegisterFatBinary");
    if (!linker->checks_shared_libraries || is_stripped) {
        survey_unchecked(arena, path, &dynamic, plan, survey);
        return true;
    }
    WORDS_ADD(arena, &plan->checked, path);
    WORDS_ADD(arena, &survey->files, path);
    words_add_all(arena, &survey->symbols.undefined, dynamic.undefined.items);
    for (size_t i = 0; i < dynamic.undefined.count; i++)
        if (family_of(dynamic.undefined.items[i]))
            add_once(arena, &plan->library_calls, dynamic.undefined.items[i]);
    if (has_static_runtime && !survey_static_runtime(linker, &all, survey, error))
        return false;
    for (size_t i = 0; i < dynamic.defined.count; i++)
        if (family_of(dynamic.defined.items[i]) &&
            !words_hold(&survey->static_runtime, dynamic.defined.items[i]))
            WORDS_ADD(arena, &survey->symbols.defined, dynamic.defined.items[i]);
    return true;
}

static void plan_call(struct arena *arena, struct plan *plan, const char *symbol)
{
    const struct family *family = family_of(symbol);
    if (!text_equal(family->library, "cudart") && !words_hold(&plan->libraries, family->library))
        WORDS_ADD(arena, &plan->libraries, "-l", family->library);
    if ((family->uses_device || text_equal(symbol, "nvrtcGetCUBIN")) && !words_hold(&plan->wrapped, symbol))
        add_once(arena, &plan->foreign, symbol);
}

// Whether graphs may reach NVIDIA's code in a way that no foreign call shows: through a kernel, or through a
// function that the driver is asked for by name.
static bool graphs_escape(const struct survey *survey)
{
    bool uses_graphs = survey->static_runtime.count, asks_driver = false, escape = false;
    for (size_t i = 0; i < survey->symbols.undefined.count; i++) {
        const char *name = survey->symbols.undefined.items[i];
        uses_graphs |= family_own_handles(name) == HANDLES_OF_GRAPHS;
        asks_driver |=
            text_starts_with(name, "cudaGetDriverEntryPoint") || text_starts_with(name, "cuGetProcAddress");
    }
    for (size_t i = 0; uses_graphs && !escape && i < survey->files.count; i++)
        escape = binary_has_graph_kernels(survey->files.items[i]) ||
                 (asks_driver && binary_names_graph_call(survey->files.items[i]));
    return escape;
}

// NVIDIA's code cannot take lanefuzz's handles. So if one use of such handles is foreign, on a GPU all are.
static void plan_sharers(struct arena *arena, struct plan *plan, struct survey *survey)
{
    bool *passes_through = survey->passes_through;
    passes_through[HANDLES_OF_GRAPHS] |= graphs_escape(survey);
    for (size_t i = 0; i < plan->foreign.count; i++) {
        passes_through[family_own_handles(plan->foreign.items[i])] = true;
        passes_through[HANDLES_OF_GRAPHS] |= family_feeds_graphs(plan->foreign.items[i]);
    }
    passes_through[HANDLES_NONE] = false;
    struct words called = {0};
    words_add_all(arena, &called, survey->symbols.undefined.items);
    words_add_all(arena, &called, survey->static_runtime.items);
    for (size_t i = 0; i < called.count; i++)
        if (passes_through[family_own_handles(called.items[i])] &&
            words_hold(&plan->wrapped, called.items[i]))
            add_once(arena, &plan->foreign, called.items[i]);
}

static void plan_library_calls(struct arena *arena, struct plan *plan, const struct survey *survey)
{
    const struct words imports = plan->library_calls;
    plan->library_calls = (struct words){0};
    for (size_t i = 0; i < imports.count; i++)
        WORDS_ADD(arena,
                  words_hold(&survey->symbols.defined, imports.items[i]) ? &plan->lookalikes
                                                                         : &plan->library_calls,
                  imports.items[i]);
    for (size_t i = 0; i < survey->static_runtime.count; i++) {
        const char *name = survey->static_runtime.items[i];
        const enum own_handles handles = family_own_handles(name);
        add_once(arena, &plan->library_calls, name);
        plan_call(arena, plan, name);
        if (handles != HANDLES_NONE && !survey->passes_through[handles] && !words_hold(&plan->wrapped, name))
            WORDS_ADD(arena, &plan->refused, name);
    }
}

static bool may_lead_to_streams(const char *name)
{
    return text_equal(name, "lf_stream") ||
           (family_of(name) && (strstr(name, "Stream") || strstr(name, "Graph") || strstr(name, "_pt")));
}

bool plan_make(const struct linker *linker, const struct words *objects, struct plan *plan,
               struct error *error)
{
    struct arena *arena = linker->arena;
    struct symbols ours = {0};
    struct survey survey = {0};
    *plan = (struct plan){.users = libraries_find(arena, &linker->flags)};
    if (!binary_read_symbols(arena, "--extern-only", (const char *[]){linker->runtime, NULL}, &ours, error) ||
        !survey_objects(linker, objects, plan, &survey, error))
        return false;
    struct words shared = {0};
    words_add_all(arena, &shared, plan->users.shared.items);
    for (size_t i = 0; linker->checks_shared_libraries && i < plan->users.shared.count; i++)
        libraries_add_needed(arena, plan->users.shared.items[i], &shared);
    for (size_t i = 0; i < shared.count; i++)
        if (!survey_shared_library(linker, shared.items[i], plan, &survey, error))
            return false;
    words_add_all(arena, &survey.files, linker->ptx_files.items);

    for (size_t i = 0; i < ours.defined.count; i++)
        if (text_starts_with(ours.defined.items[i], "__wrap_"))
            WORDS_ADD(arena, &plan->wrapped, ours.defined.items[i] + strlen("__wrap_"));
    for (size_t i = 0; i < survey.symbols.undefined.count; i++) {
        const char *name = survey.symbols.undefined.items[i];
        plan->has_target |= text_equal(name, "lf_impl_register");
        plan->may_have_streams |= may_lead_to_streams(name);
        if (!family_of(name) || words_hold(&survey.symbols.defined, name))
            continue;
        plan->has_relocatable_code |= text_starts_with(name, "__cudaRegisterLinkedBinary");
        plan_call(arena, plan, name);
    }
    plan->may_have_streams |= plan->foreign.count || shared.count;
    plan_sharers(arena, plan, &survey);
    plan_library_calls(arena, plan, &survey);
    return true;
}
