#include "base/files.h"

#include "base/memory.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

char *file_read(const char *path, size_t limit, size_t *size, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        error_set(error, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    ARRAY(char) text = {0};
    do {
        text.items = memory_grow(text.items, text.count + 1, &text.capacity, 1);
        text.count += fread(text.items + text.count, 1, text.capacity - text.count - 1, file);
    } while (text.count <= limit && !feof(file) && !ferror(file));
    text.items[text.count] = '\0';

    bool ok = !ferror(file) || error_set(error, "cannot read %s: %s", path, strerror(errno));
    if (ok && text.count > limit)
        ok = error_set(error, "%s is larger than the limit of %zu bytes", path, limit);
    fclose(file);
    if (!ok) {
        free(text.items);
        return NULL;
    }
    if (size)
        *size = text.count;
    return text.items;
}

static bool write_whole(const char *path, const void *bytes, size_t size, bool durably)
{
    FILE *file = fopen(path, "wbe");
    if (!file)
        return false;
    const bool written =
        fwrite(bytes, 1, size, file) == size && fflush(file) == 0 && (!durably || fsync(fileno(file)) == 0);
    return fclose(file) == 0 && written;
}

static bool replace_file(const char *path, const void *bytes, size_t size, bool durably, struct error *error)
{
    // A hidden name, which no reader of the folder picks up.
    const char *name = basename(path);
    char *draft = text_format("%.*s.%s.%d.draft", (int)(name - path), path, name, gettid());
    const bool ok = write_whole(draft, bytes, size, durably) && rename(draft, path) == 0;
    if (!ok) {
        error_set(error, "cannot write %s: %s", path, strerror(errno));
        unlink(draft);
    }
    free(draft);
    return ok;
}

bool file_write(const char *path, const void *bytes, size_t size, struct error *error)
{
    return replace_file(path, bytes, size, true, error);
}

bool file_write_quickly(const char *path, const void *bytes, size_t size, struct error *error)
{
    return replace_file(path, bytes, size, false, error);
}

bool file_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

bool file_holds(const char *path, const char *text)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const size_t size = (size_t)lseek(file, 0, SEEK_END);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (bytes == MAP_FAILED)
        return false;
    const bool found = memmem(bytes, size, text, strlen(text));
    munmap(bytes, size);
    return found;
}

bool folder_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool folder_create(const char *path, struct error *error)
{
    char *partial = text_format("%s/", path);
    bool ok = true;
    for (char *slash = strchr(partial + 1, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial, 0777) != 0) {
            const int cause = errno;
            ok = folder_exists(partial) ||
                 error_set(error, "cannot make the folder %s: %s", partial, strerror(cause));
        }
        *slash = '/';
    }
    free(partial);
    return ok;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
    (void)status, (void)type, (void)position;
    return remove(path);
}

bool folder_remove(const char *path, struct error *error)
{
    enum { OPEN_FOLDERS = 16 };
    return nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT ||
           error_set(error, "cannot remove %s: %s", path, strerror(errno));
}

static name_list list_names(const char *path, const char *suffix, bool hidden)
{
    name_list names = {0};
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if ((name[0] == '.') == hidden && text_ends_with(name, suffix))
            ARRAY_PUSH(names, text_format("%s", name));
        free(entries[i]);
    }
    free((void *)entries);
    return names;
}

name_list folder_list_hidden(const char *path, const char *suffix)
{
    return list_names(path, suffix, true);
}

name_list folder_list(const char *path, const char *suffix)
{
    return list_names(path, suffix, false);
}

void name_list_free(name_list *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free((void *)names->items);
    *names = (name_list){0};
}
