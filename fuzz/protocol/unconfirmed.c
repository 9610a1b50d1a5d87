#include "protocol/unconfirmed.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

// State that a launcher keeps, such as a workspace, mostly dates from the largest input that it has met.
static bool sets_record(struct history *history, const struct input *input)
{
    bool record = false;
    for (size_t i = 0; i < input->count; i++) {
        record |= input->values[i].number.integer > history->greatest[i];
        history->greatest[i] = MAX(history->greatest[i], input->values[i].number.integer);
    }
    return record;
}

void history_add(struct history *history, const struct input *input)
{
    struct past_input *past = &history->recent[++history->count % COUNT_OF(history->recent)];
    past->number = history->present = history->count;
    past->packed.size = input_pack(input, past->packed.bytes);
    if (sets_record(history, input) || history->count == 1)
        history->records[history->record_count++ % COUNT_OF(history->records)] = *past;
}

void history_clear(struct history *history)
{
    memset(history, 0, sizeof *history);
}

void history_present(const struct history *history, struct input *input)
{
    const struct packed_input *present =
        &history->recent[history->present % COUNT_OF(history->recent)].packed;
    input_unpack(present->bytes, present->size, input);
}

static void add_earlier(struct case_file *file, const struct past_input *past)
{
    input_unpack(past->packed.bytes, past->packed.size, &file->earlier[file->earlier_count++]);
}

static void describe_history(struct case_file *file, const struct history *history)
{
    const size_t recent = COUNT_OF(history->recent), records = COUNT_OF(history->records);
    const uint64_t oldest = history->present > HISTORY_RECENT ? history->present - HISTORY_RECENT + 1 : 1;
    for (size_t i = 0; i < records; i++) {
        const struct past_input *past = &history->records[(history->record_count + i) % records];
        if (past->number && past->number < oldest)
            add_earlier(file, past);
    }
    for (uint64_t number = oldest; number < history->present; number++)
        add_earlier(file, &history->recent[number % recent]);
    history_present(history, &file->input);
}

void unconfirmed_save(struct shared_memory *shared, size_t source, const struct history *history,
                      const struct verdict *verdict, const struct platform *platform)
{
    struct case_file *file = memory_allocate(1, sizeof *file);
    if (history)
        describe_history(file, history);
    if (verdict) {
        file->input = verdict->drawn;
        file->finding = verdict->finding;
        file->has_platform = true;
        file->platform = *platform;
    }
    const struct finding_name name = verdict ? finding_name(&file->finding) : (struct finding_name){"died"};
    char *path = text_format("%s/%s-%zu.case", shared->pending_path, name.text, source);
    // What a killed campaign has left must not be lost to the same failure after a resume.
    if (file_exists(path)) {
        free(path);
        path = text_format("%s/%s-%zu_later.case", shared->pending_path, name.text, source);
    }
    struct error error;
    if (case_file_write(path, file, &error))
        shared->saved_count++;
    else
        shared_memory_fail(shared, &error);
    free(path);
    free(file);
}

void unconfirmed_save_if_running(struct shared_memory *shared, struct job_memory *job)
{
    if (atomic_exchange(&job->running, false))
        unconfirmed_save(shared, job - shared->jobs, job_history(job), NULL, NULL);
}
