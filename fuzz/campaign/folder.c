#include "campaign/folder.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/quote.h"
#include "base/random.h"
#include "base/text.h"
#include "case/suppressions.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

static const char SUPPRESSIONS_FILE[] = "suppressions.txt";
static const char *const shared_folders[] = {".",         "crashes", "first-seen", "unconfirmed",
                                             "set-aside", "fixed",   "stale"};

const char *standing_folder(enum standing standing)
{
    static const char *const folders[STANDING_COUNT] = {"crashes", "unconfirmed", "fixed", "stale"};
    return folders[standing];
}

struct case_path folder_case_path(const struct folder *folder, const char *subfolder, const char *name)
{
    struct case_path path;
    TEXT_SET(path.text, "%s/%s/%s.case", folder->path, subfolder, name);
    return path;
}

bool folder_label_of(const char *program, const char *target, struct folder_label *label, struct error *error)
{
    TEXT_SET(label->target, "%s", target);
    if (!realpath(program, label->program))
        return error_set(error, "cannot find %s: %s", program, strerror(errno));
    size_t size;
    char *bytes = file_read(label->program, SIZE_MAX - 1, &size, error);
    if (!bytes)
        return false;
    label->build = size;
    for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes + i, MIN(sizeof word, size - i));
        label->build = hash_mix(label->build + word);
    }
    free(bytes);
    return true;
}

bool folder_read_label(const char *path, struct folder_label *label, struct error *error)
{
    char *file = text_format("%s/campaign.json", path);
    json_error_t syntax;
    json_t *json = json_load_file(file, 0, &syntax);
    int format = 0;
    const char *target, *program, *build;
    bool ok = false;
    if (!file_exists(file))
        error_set(error, "%s holds no campaign; `lanefuzz fuzz TARGET -o DIR` makes one", path);
    else if (json_unpack(json, "{si}", "format", &format) == 0 && format != FOLDER_FORMAT)
        error_set(error, "%s is in format %d, and this lanefuzz reads format %d; use a newer one", path,
                  format, FOLDER_FORMAT);
    else if (json_unpack(json, "{sissssss}", "format", &format, "target", &target, "program", &program,
                         "build", &build) != 0)
        error_set(error, "%s is damaged; restore it, or start a campaign in another folder", file);
    else
        ok = true;
    if (ok) {
        TEXT_SET(label->target, "%s", target);
        TEXT_SET(label->program, "%s", program);
        label->build = strtoull(build, NULL, 16);
    }
    json_decref(json);
    free(file);
    return ok;
}

bool folder_write_label(const char *path, const struct folder_label *label, struct error *error)
{
    char *program = quote_stray_bytes(label->program), *file = text_format("%s/campaign.json", path);
    json_t *json = json_pack("{sissssso}", "format", FOLDER_FORMAT, "target", label->target, "program",
                             program, "build", json_sprintf("%016" PRIx64, label->build));
    char *text = memory_require(json_dumps(json, JSON_INDENT(2)));
    const bool ok = file_write(file, text, strlen(text), error);
    free(text);
    json_decref(json);
    free(file);
    free(program);
    return ok;
}

bool folder_recall_suppressions(const char *path, struct error *error)
{
    char *copy = text_format("%s/%s", path, SUPPRESSIONS_FILE);
    const bool ok = suppressions_in_force() || !file_exists(copy) || suppressions_enforce(copy, error);
    free(copy);
    return ok;
}

static bool keep_suppressions(struct folder *folder, struct error *error)
{
    const struct suppressions *suppressions = suppressions_in_force();
    return !suppressions || file_write(arena_format(&folder->arena, "%s/%s", folder->path, SUPPRESSIONS_FILE),
                                       suppressions->contents, strlen(suppressions->contents), error);
}

// What a writer that was killed has left behind.
static void remove_drafts(struct arena *arena, const char *path)
{
    name_list drafts = folder_list_hidden(path, ".draft");
    for (size_t i = 0; i < drafts.count; i++)
        unlink(arena_format(arena, "%s/%s", path, drafts.items[i]));
    name_list_free(&drafts);
}

// The jobs of a campaign that was just killed take a moment to let go.
static bool take_lock(struct folder *folder, const char *in, int kind, int *lock, struct error *error)
{
    const char *path = arena_format(&folder->arena, "%s/.lock", in);
    *lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    const double deadline = clock_seconds() + 1;
    while (*lock >= 0 && flock(*lock, kind | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            return error_set(error, "cannot lock %s: %s; use a file system with locks", path,
                             strerror(errno));
        if (clock_seconds() > deadline)
            return error_set(error, "another campaign is running in %s; stop it, or choose another folder",
                             folder->path);
        clock_sleep(0.01);
    }
    return *lock >= 0 || error_set(error, "cannot write %s: %s", path, strerror(errno));
}

bool folder_node_is_running(const char *node_path)
{
    char *path = text_format("%s/.lock", node_path);
    const int lock = open(path, O_RDONLY | O_CLOEXEC);
    const bool held = lock >= 0 && flock(lock, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (lock >= 0)
        close(lock);
    free(path);
    return held;
}

static bool settle_label(struct folder *folder, const struct folder_label *label, struct error *error)
{
    // Parts of afl/ get deleted. Another node writes the label before it makes that folder.
    const bool has_afl = folder_exists(arena_format(&folder->arena, "%s/afl", folder->path));
    if (!file_exists(arena_format(&folder->arena, "%s/campaign.json", folder->path))) {
        if (has_afl)
            return error_set(error,
                             "%s holds no campaign, but a folder afl/ that one would write to; choose "
                             "another folder",
                             folder->path);
        folder->label = *label;
        return folder_write_label(folder->path, label, error);
    }
    return folder_read_label(folder->path, &folder->label, error) &&
           (text_equal(folder->label.target, label->target) ||
            error_set(error, "%s holds a campaign on the target \"%s\", not \"%s\"; choose another folder",
                      folder->path, folder->label.target, label->target));
}

static bool make_shared_folders(struct folder *folder, bool alone, struct error *error)
{
    for (size_t i = 0; alone && i < COUNT_OF(shared_folders); i++)
        remove_drafts(&folder->arena, arena_format(&folder->arena, "%s/%s", folder->path, shared_folders[i]));
    return folder_create(arena_format(&folder->arena, "%s/crashes", folder->path), error);
}

// AFL++ jobs sync from every folder that is marked as a main node, so the queue poses as one.
bool folder_take_node(struct folder *folder, const char *node, struct error *error)
{
    struct arena *arena = &folder->arena;
    const char *root = folder->root;
    folder->node = node;
    folder->node_path = arena_format(arena, "%s/nodes/%s", root, folder->node);
    folder->afl_path = arena_format(arena, "%s/afl", root);
    folder->queue_path = arena_format(arena, "%s/%s/queue", folder->afl_path, folder->node);
    const char *pending = arena_format(arena, "%s/suspects", folder->node_path);
    const char *mark = arena_format(arena, "%s/%s/is_main_node", folder->afl_path, folder->node);
    if (!folder_create(pending, error) ||
        !take_lock(folder, folder->node_path, LOCK_EX, &folder->node_lock, error))
        return false;
    remove_drafts(arena, folder->node_path);
    remove_drafts(arena, folder->queue_path);
    remove_drafts(arena, pending);
    return folder_create(folder->queue_path, error) &&
           (file_exists(mark) || file_write_quickly(mark, "", 0, error));
}

static bool find_root(struct folder *folder, struct error *error)
{
    char root[PATH_MAX];
    if (!realpath(folder->path, root))
        return error_set(error, "cannot find %s: %s", folder->path, strerror(errno));
    folder->root = arena_format(&folder->arena, "%s", root);
    return true;
}

bool folder_open(struct folder *folder, const char *path, bool shared, const struct folder_label *label,
                 struct error *error)
{
    *folder = (struct folder){.lock = -1, .node_lock = -1};
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    folder->path = arena_text(&folder->arena, path, length);
    return folder_create(path, error) && find_root(folder, error) &&
           take_lock(folder, path, shared ? LOCK_SH : LOCK_EX, &folder->lock, error) &&
           settle_label(folder, label, error) && make_shared_folders(folder, !shared, error) &&
           keep_suppressions(folder, error);
}

void folder_close(struct folder *folder)
{
    if (folder->node_lock >= 0)
        close(folder->node_lock);
    if (folder->lock >= 0)
        close(folder->lock);
    arena_release(&folder->arena);
}
