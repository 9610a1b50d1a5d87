#include "campaign/afl.h"

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"

#include <stdlib.h>

// As 404 for 4.04c.
enum {
    OLDEST_VERSION = 314,          // that has been seen to run the mutator
    NEW_FORK_SERVER_VERSION = 420, // later ones talk to either fork server, and earlier ones only to the old
};

// AFL++'s runtime does not state its version, but only the new fork server has this message.
static const char new_fork_server_text[] = "wrong forkserver message from AFL++ tool";

static const char remedy[] = "install AFL++ 4.04 or later (on Debian and Ubuntu: apt-get install afl++)";

// The help begins "afl-fuzz++4.04c". The original AFL has no "++", and gives 0.
static int version_of(const char *path)
{
    static const char mark[] = "afl-fuzz++";
    const struct process_settings settings = {.arguments = (const char *[]){path, "-h", NULL}};
    char *help = NULL;
    int status, version = 0;
    char *at = process_run(&settings, &help, &status, &(struct error){0}) ? strstr(help, mark) : NULL;
    if (at)
        version = (int)(strtod(at + strlen(mark), NULL) * 100 + 0.5);
    free(help);
    return version;
}

static char *find_with_version(int *version, struct error *error)
{
    char *path = process_find("afl-fuzz");
    *version = path ? version_of(path) : 0;
    if (*version >= OLDEST_VERSION)
        return path;
    if (!path)
        error_set(error, "afl-fuzz is not in PATH; %s", remedy);
    else if (*version == 0)
        error_set(error, "%s is not AFL++'s, or does not run; %s", path, remedy);
    else
        error_set(error, "%s is from AFL++ %.2f, which is too old; %s", path, *version / 100.0, remedy);
    free(path);
    return NULL;
}

char *afl_find(struct error *error)
{
    int version;
    return find_with_version(&version, error);
}

bool afl_check(const char *target, struct error *error)
{
    int version;
    char *path = find_with_version(&version, error);
    const bool ok =
        path &&
        (version >= NEW_FORK_SERVER_VERSION || !file_holds(target, new_fork_server_text) ||
         error_set(error,
                   "%s was built with AFL++ 4.20 or later, but %s is from %.2f and cannot talk to its fork "
                   "server; put the newer afl-fuzz first in PATH, or build the target again without AFL_PATH",
                   target, path, version / 100.0));
    free(path);
    return ok;
}
