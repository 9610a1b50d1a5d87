// Reads as much of nvcc's command line as it takes to embed uncompressed PTX, and to compile and link apart.
#include "cli/build/flags.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

enum use { COMPILE, LINK, BOTH, HOST, LIBRARY, ARCHITECTURE, RELOCATABLE, DEBUG, OPTIMIZE, DROP, REFUSE };

enum form {
    BARE,
    VALUE,  // -name=value, or -name value
    JOINED, // also -nvalue
};

// Any other flag is for compiling. The first row that fits counts.
static const struct option {
    const char *name, *long_name;
    enum form form;
    enum use use;
} options[] = {
    {"-arch", "--gpu-architecture", VALUE, ARCHITECTURE},
    {"-gencode", "--generate-code", VALUE, ARCHITECTURE},
    {"-code", "--gpu-code", VALUE, DROP},
    {"-compress-mode", "--compress-mode", VALUE, DROP},
    {"-Xfatbin", "--fatbin-options", VALUE, DROP},
    {"-dlto", "--dlink-time-opt", BARE, DROP},
    {"-lto", "--lto", BARE, DROP},
    {"-cudart", "--cudart", VALUE, DROP},
    {"-lineinfo", "--generate-line-info", BARE, DROP},
    {"-c", "--compile", BARE, DROP},
    {"-o", "--output-file", VALUE, REFUSE},
    {"-rdc", "--relocatable-device-code", VALUE, RELOCATABLE},
    {"-dc", "--device-c", BARE, RELOCATABLE},
    {"-G", "--device-debug", BARE, DEBUG},
    {"-O", "--optimize", JOINED, OPTIMIZE},
    {"-ccbin", "--compiler-bindir", VALUE, HOST},
    {"-allow-unsupported-compiler", "--allow-unsupported-compiler", BARE, HOST},
    {"-Xcompiler", "--compiler-options", VALUE, BOTH},
    {"-Xptxas", "--ptxas-options", VALUE, COMPILE},
    {"-Xlinker", "--linker-options", VALUE, LINK},
    {"-Xnvlink", "--nvlink-options", VALUE, LINK},
    {"-ldir", "--libdevice-directory", VALUE, COMPILE},
    {"-L", "--library-path", JOINED, LINK},
    {"-l", "--library", JOINED, LIBRARY},
};

enum {
    ARCHITECTURE_WITHOUT_GPU = 80, // the oldest with bfloat16, warp reductions and asynchronous copies
    EXECUTOR_ARCHITECTURE = 90,    // the newest whose instructions have been compared with a GPU's
};

struct flag {
    const struct option *option;
    const char *value; // NULL if it has none
};

bool flags_is_prebuilt(const char *path)
{
    return text_ends_with(path, ".o") || text_ends_with(path, ".a") || text_ends_with(path, ".so") ||
           strstr(basename(path), ".so.");
}

// What follows `name` in `word`; NULL if the word is another flag.
static const char *behind_name(const char *word, const char *name, bool joined)
{
    if (!text_starts_with(word, name))
        return NULL;
    const char *rest = word + strlen(name);
    if (*rest == '=')
        return rest + 1;
    return !*rest || joined ? rest : NULL;
}

// Moves `*word` to the flag's value if that is a word of its own.
static struct flag read_flag(const char *const **word)
{
    for (const struct option *option = options; option < options + COUNT_OF(options); option++) {
        const char *value = behind_name(**word, option->name, option->form == JOINED);
        if (!value)
            value = behind_name(**word, option->long_name, false);
        if (!value)
            continue;
        if (option->form == BARE)
            return (struct flag){option, NULL};
        return (struct flag){option, *value || !(*word)[1] ? value : *++*word};
    }
    return (struct flag){0};
}

// PTX runs on every later GPU. But "90a" is for that one alone, and "100f" for those of its major version.
static bool runs_on(const char *architecture, int gpu)
{
    char *suffix;
    const long number = strtol(architecture, &suffix, 10);
    return *suffix == 'a' ? number == gpu : number <= gpu && (*suffix != 'f' || number / 10 == gpu / 10);
}

// Of several architectures, takes the newest that the GPU runs, or else the oldest.
static void offer_architecture(struct flags *flags, const char *value, int gpu)
{
    const char *name = strchr(value, '_'); // compute_80 or sm_80; "native" and "all" leave the choice to us
    if (!name || !isdigit((unsigned char)name[1]))
        return;
    const long offered = strtol(++name, NULL, 10), held = strtol(flags->architecture, NULL, 10);
    const bool is_better = runs_on(flags->architecture, gpu) ? runs_on(name, gpu) && offered > held
                                                             : runs_on(name, gpu) || offered < held;
    if (held == 0 || is_better)
        TEXT_SET(flags->architecture, "%.*s", (int)strspn(name, "0123456789af"), name);
}

static void add_libraries(struct arena *arena, struct flags *flags, const char *names)
{
    for (char *rest = arena_format(arena, "%s", names), *name; (name = strsep(&rest, ","));) {
        // A second, shared CUDA runtime would stand beside the static one.
        if (text_equal(name, "cudart"))
            continue;
        WORDS_ADD(arena, &flags->libraries, name);
        WORDS_ADD(arena, &flags->link, "-l", name);
    }
}

static void take_flag(struct arena *arena, struct flags *flags, struct flag flag, int gpu)
{
    const enum use use = flag.option->use;
    const char *const words[] = {flag.option->name, flag.value, NULL};
    if (use == COMPILE || use == BOTH || use == OPTIMIZE)
        words_add_all(arena, &flags->compile, words);
    if (use == LINK || use == BOTH)
        words_add_all(arena, &flags->link, words);
    if (use == HOST)
        words_add_all(arena, &flags->host, words);
    if (use == LIBRARY && flag.value)
        add_libraries(arena, flags, flag.value);
    if (use == ARCHITECTURE && flag.value)
        offer_architecture(flags, flag.value, gpu);
    if (use == RELOCATABLE)
        flags->relocatable = !flag.value || text_equal(flag.value, "true");
    flags->device_debug |= use == DEBUG;
    flags->architecture_given |= use == ARCHITECTURE;
    flags->optimization_given |= use == OPTIMIZE;
}

bool flags_sort(struct arena *arena, const struct words *given, int local_architecture, struct flags *flags,
                struct error *error)
{
    *flags = (struct flags){0};
    for (const char *const *word = given->items; word && *word; word++) {
        const struct flag flag = read_flag(&word);
        if (flag.option && flag.option->use == REFUSE)
            return error_set(error, "%s is not for nvcc here; give it before the --", flag.option->name);
        if (flag.value && !*flag.value)
            return error_set(error, "nvcc's %s needs a value", flag.option->name);
        if (flag.option) {
            take_flag(arena, flags, flag, local_architecture ? local_architecture : EXECUTOR_ARCHITECTURE);
        } else if (**word != '-' && flags_is_prebuilt(*word)) {
            WORDS_ADD(arena, &flags->libraries, *word);
            WORDS_ADD(arena, &flags->link, *word);
        } else {
            WORDS_ADD(arena, &flags->compile, *word);
        }
    }
    flags->architecture_is_local = !*flags->architecture && local_architecture;
    if (!*flags->architecture)
        TEXT_SET(flags->architecture, "%d",
                 local_architecture ? local_architecture : ARCHITECTURE_WITHOUT_GPU);
    return true;
}
