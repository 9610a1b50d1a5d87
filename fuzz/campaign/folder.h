// A campaign's folder.
//
//   campaign.json              its format, the target, and the build that its findings were checked on
//   suppressions.txt           a copy of the latest --suppressions, which holds for later sessions too
//   crashes/NAME.case          one minimized case for each signature
//   first-seen/NAME.case       the same finding as it first turned up
//   unconfirmed/NAME.case      seen, but not again in a fresh process
//   set-aside/NAME.case        a death, hang or fault that did not recur, or what has been suppressed since
//   fixed/NAME.case            no longer fails since the target was rebuilt
//   stale/NAME.case            the rebuilt target no longer takes it as it was written
//   assumptions/NAME.case      fails under an item that the target does not accept, and so is no finding
//   nodes/NODE/                one machine's progress, logs, and failures that wait to be confirmed
//   afl/NODE/queue/            the packed inputs that its jobs have queued; AFL++ syncs from here
//   afl/NODE-JOB/              a job's own AFL++ folder, made afresh at each start
//   slurm/                     the batch script, and each task's output
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/memory.h"

#include <limits.h>
#include <stdint.h>

enum { FOLDER_FORMAT = 1 };

#define ASSUMPTIONS_FOLDER "assumptions"

enum standing { STANDING_CONFIRMED, STANDING_UNCONFIRMED, STANDING_FIXED, STANDING_STALE, STANDING_COUNT };

// "crashes", "unconfirmed", "fixed" or "stale".
const char *standing_folder(enum standing standing);

struct folder_label {
    char target[128];
    char program[PATH_MAX];
    uint64_t build; // a hash of the program
};

bool folder_label_of(const char *program, const char *target, struct folder_label *label,
                     struct error *error);
bool folder_read_label(const char *path, struct folder_label *label, struct error *error);
bool folder_write_label(const char *path, const struct folder_label *label, struct error *error);

// Unless others are in force, puts those in force that the folder has, if any.
bool folder_recall_suppressions(const char *path, struct error *error);

// A hold on a folder, and on one of its nodes.
struct folder {
    struct arena arena;
    const char *path; // as the user gave it; the other paths are absolute
    const char *root;
    struct folder_label label; // as found, or as first written
    int lock;

    const char *node; // its name
    const char *node_path, *afl_path, *queue_path;
    int node_lock;
};

// Makes the folder or takes it over: alone, or `shared` with others who say so too. Call folder_close
// whatever it returns. It keeps a copy of the suppressions that are in force.
bool folder_open(struct folder *folder, const char *path, bool shared, const struct folder_label *label,
                 struct error *error);
bool folder_take_node(struct folder *folder, const char *node, struct error *error);
void folder_close(struct folder *folder);
struct case_path {
    char text[PATH_MAX + NAME_MAX];
};
// PATH/SUBFOLDER/NAME.case
struct case_path folder_case_path(const struct folder *folder, const char *subfolder, const char *name);
// Whether some process holds nodes/NODE.
bool folder_node_is_running(const char *node_path);
