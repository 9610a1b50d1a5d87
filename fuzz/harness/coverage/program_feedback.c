#include "harness/coverage/program_feedback.h"

#include "base/memory.h"
#include "protocol/program_folder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct header {
    uint32_t is_fresh, edge_count, compare_count;
};

static FILE *open_feedback(const char *folder)
{
    return program_overwrite(folder, "feedback", &(struct error){0});
}

void program_write_feedback(const char *folder, const struct program_feedback *feedback)
{
    FILE *file = open_feedback(folder);
    if (!file)
        return;
    const struct header header = {true, feedback->feedback.edge_count, feedback->feedback.compare_count};
    fwrite(&header, sizeof header, 1, file);
    fwrite(&feedback->edges_in_use, sizeof feedback->edges_in_use, 1, file);
    fwrite(feedback->launches, sizeof feedback->launches, 1, file);
    fwrite(feedback->feedback.edges, 1, header.edge_count, file);
    fwrite(feedback->feedback.compares, sizeof(struct operands), header.compare_count, file);
    fclose(file);
}

static bool read_feedback(FILE *file, struct program_feedback *feedback)
{
    struct header header;
    if (fread(&header, sizeof header, 1, file) != 1 || !header.is_fresh ||
        fread(&feedback->edges_in_use, sizeof feedback->edges_in_use, 1, file) != 1 ||
        fread(feedback->launches, sizeof feedback->launches, 1, file) != 1)
        return false;
    struct feedback *arrays = &feedback->feedback;
    arrays->edges = memory_allocate(arrays->edge_count = header.edge_count, 1);
    arrays->compares = memory_allocate(arrays->compare_count = header.compare_count, sizeof(struct operands));
    return fread(arrays->edges, 1, header.edge_count, file) == header.edge_count &&
           fread(arrays->compares, sizeof(struct operands), header.compare_count, file) ==
               header.compare_count;
}

void program_take_feedback(const char *folder, struct program_feedback *feedback)
{
    program_feedback_release(feedback);
    FILE *file = open_feedback(folder);
    if (!file)
        return;
    if (!read_feedback(file, feedback))
        program_feedback_release(feedback);
    rewind(file);
    fwrite(&(struct header){0}, sizeof(struct header), 1, file);
    fclose(file);
}

void program_feedback_release(struct program_feedback *feedback)
{
    free(feedback->feedback.edges);
    free(feedback->feedback.compares);
    memset(feedback, 0, sizeof *feedback);
}
