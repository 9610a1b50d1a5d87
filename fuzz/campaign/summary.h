// A campaign as a reader of its folder sees it, over all nodes. The campaign may still be running.
#pragma once

#include "campaign/folder.h"
#include "campaign/progress.h"
#include "case/case_file.h"

struct stored_finding {
    enum standing standing;
    const char *path;
    const struct case_file *file;
    struct sighting sighting; // without counts if no node has any
};

struct stored_assumption {
    const char *path;
    const struct case_file *file;
};

struct source_line {
    const char *file;
    uint32_t line;
    bool reached;
};

struct summary {
    struct arena arena;
    const char *path;
    struct folder_label label;
    size_t node_count, running_nodes;
    // Counts are summed and edges united. The seconds and the timeline are those of the longest-running node.
    struct progress progress;
    double runs_per_second;
    const char *lines_path;
    size_t open_findings;                        // confirmed or not
    ARRAY(struct stored_finding) findings;       // by standing, then by name
    ARRAY(struct stored_assumption) assumptions; // by name
};

// Call summary_release whatever it returns.
bool summary_read(const char *path, struct summary *summary, struct error *error);
void summary_release(struct summary *summary);

// Every source line that has device code, by file and then line. They live as long as the summary.
const struct source_line *summary_lines(struct summary *summary, size_t *count);
// Visits each input of the queue, oldest first, until `visit` returns false. Run them with `fit`.
bool summary_visit_queue(const struct summary *summary,
                         bool (*visit)(void *context, const struct input *input), void *context);
