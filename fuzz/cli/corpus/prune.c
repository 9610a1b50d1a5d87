// Removes the cases that test no kernel code beyond what the others do.
#include "cli/corpus/corpus.h"

#include "base/files.h"
#include "base/quote.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// A case that passes.
struct member {
    const char *path;
    char target[sizeof((struct case_file *)0)->target];
    bool kept;
    size_t edges;                              // that no kept case of its target takes
    uint64_t coverage[VERDICT_COVERAGE_WORDS]; // the same, as bits
};

struct pruning {
    ARRAY(struct member) members;
    struct error trouble; // with the first case that could not be checked
};

static void take_result(void *context, const struct result *result)
{
    struct pruning *pruning = context;
    if (result->grade >= GRADE_STALE && !pruning->trouble.message[0])
        pruning->trouble = result->verdict.error;
    if (result->grade != GRADE_PASS)
        return;
    struct member member = {.path = result->path, .kept = result->had_failed || result->file.keep};
    TEXT_SET(member.target, "%s", result->target);
    memcpy(member.coverage, result->verdict.coverage, sizeof member.coverage);
    for (size_t i = 0; i < VERDICT_COVERAGE_WORDS; i++)
        member.edges += (size_t)__builtin_popcountll(member.coverage[i]);
    member.kept = member.kept || member.edges == 0; // it tests something else, such as a library call
    ARRAY_PUSH(pruning->members, member);
}

static void keep(struct pruning *pruning, struct member *chosen)
{
    chosen->kept = true;
    for (struct member *member = pruning->members.items;
         member < pruning->members.items + pruning->members.count; member++) {
        if (member->kept || !text_equal(member->target, chosen->target))
            continue;
        for (size_t i = 0; member->edges > 0 && i < VERDICT_COVERAGE_WORDS; i++) {
            member->edges -= (size_t)__builtin_popcountll(member->coverage[i] & chosen->coverage[i]);
            member->coverage[i] &= ~chosen->coverage[i];
        }
    }
}

// Whether a part of the path below `folder` is a symbolic link.
static bool leads_through_link(const char *folder, const char *path)
{
    char *part = text_format("%s", path);
    bool found = false;
    for (struct stat file; !found && strlen(part) > strlen(folder); *strrchr(part, '/') = '\0')
        found = lstat(part, &file) == 0 && S_ISLNK(file.st_mode);
    free(part);
    return found;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

// What a link leads to may lie outside the corpus, and removing it would break the link.
static void spare_linked(struct pruning *pruning, const char *folder)
{
    struct member *members = pruning->members.items;
    for (size_t i = 0; i < pruning->members.count; i++)
        if (leads_through_link(folder, members[i].path))
            for (size_t j = 0; j < pruning->members.count; j++)
                members[j].kept = members[j].kept || is_same_file(members[i].path, members[j].path);
}

// The greedy set cover, behind the cases that stay anyway.
static void choose_members(struct pruning *pruning)
{
    struct member *members = pruning->members.items;
    for (size_t i = 0; i < pruning->members.count; i++)
        if (members[i].kept)
            keep(pruning, &members[i]);
    for (;;) {
        struct member *best = NULL;
        for (size_t i = 0; i < pruning->members.count; i++)
            if (!members[i].kept && members[i].edges > (best ? best->edges : 0))
                best = &members[i];
        if (!best)
            return;
        keep(pruning, best);
    }
}

static bool remove_the_rest(const struct corpus *corpus, const struct pruning *pruning, size_t total,
                            struct error *error)
{
    size_t removed = 0;
    for (size_t i = 0; i < pruning->members.count; i++) {
        const char *path = pruning->members.items[i].path;
        if (pruning->members.items[i].kept)
            continue;
        if (!corpus->dry_run && unlink(path) != 0)
            return error_set(error, "cannot remove %s: %s", path, strerror(errno));
        print_harmless(stdout, "%s %s\n", corpus->dry_run ? "would remove" : "removed", path);
        removed++;
    }
    printf("%zu of %zu case%s kept\n", total - removed, total, text_plural(total));
    return true;
}

bool corpus_prune(struct corpus *corpus, struct error *error)
{
    if (!folder_exists(corpus->path))
        return error_set(error, "there is no folder %s", corpus->path);
    struct pruning pruning = {0};
    struct suite suite = {.options = &corpus->run, .context = &pruning, .on_result = take_result};
    bool ok = suite_add(&suite, corpus->path, error) && suite_run(&suite, error);
    if (ok && pruning.trouble.message[0])
        ok = error_set(error, "nothing was removed: %s", pruning.trouble.message);
    if (ok) {
        spare_linked(&pruning, corpus->path);
        choose_members(&pruning);
        ok = remove_the_rest(corpus, &pruning, suite.paths.count, error);
    }
    free(pruning.members.items);
    suite_release(&suite);
    return ok;
}
