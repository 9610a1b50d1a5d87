// An order is a `struct order` and its packed inputs. The trials go straight into the job's batch. The answer
// is whether the process is spent, and then the features of each trial that showed something new.
#include "harness/worker/stand_in.h"

#include "harness/worker/memos.h"
#include "harness/worker/trials.h"
#include "protocol/unconfirmed.h"

#include <math.h>
#include <stdlib.h>

struct order {
    size_t ordered, size;
};

static void send_features(const struct input *input, FILE *answers)
{
    uint8_t bytes[PACKED_MAX_BYTES];
    const feature_list *features = memos_find(bytes, input_pack(input, bytes));
    fwrite(&features->count, sizeof features->count, 1, answers);
    fwrite(features->items, sizeof *features->items, features->count, answers);
}

void stand_in_serve(const struct target *target, FILE *orders, FILE *answers)
{
    static uint8_t bytes[BATCH_INPUTS * PACKED_MAX_BYTES];
    struct job_memory *job;
    struct shared_memory *shared = shared_memory_join(&job, &(struct error){0});
    if (!shared || !trials_start(target, shared, job, true, &(struct error){0}))
        return;
    struct order order;
    while (!trials_are_over() && fread(&order, sizeof order, 1, orders) == 1 && order.size <= sizeof bytes &&
           fread(bytes, 1, order.size, orders) == order.size) {
        trials_run_batch(bytes, order.size, order.ordered);
        fputc(trials_are_over(), answers);
        for (size_t i = 0; i < job->batch.done; i++)
            if (job->batch.trials[i].novelty)
                send_features(&job->batch.trials[i].drawn, answers);
        fflush(answers);
    }
}

static bool receive_features(const struct executor_process *process, const struct input *input)
{
    feature_list features = {0};
    bool is_whole = executor_process_receive(process, INFINITY, &features.count, sizeof features.count);
    features.capacity = is_whole ? features.count : 0;
    features.items = memory_allocate(features.capacity, sizeof *features.items);
    is_whole = is_whole && executor_process_receive(process, INFINITY, features.items,
                                                    features.count * sizeof *features.items);
    if (is_whole)
        memos_add(input, &features);
    free(features.items);
    return is_whole;
}

// False if the process can take no further order.
static bool exchange(struct stand_in *stand_in, struct order order, const uint8_t *bytes)
{
    const struct executor_process *process = &stand_in->process;
    const struct batch *batch = &stand_in->job->batch;
    fwrite(&order, sizeof order, 1, process->stream);
    fwrite(bytes, 1, order.size, process->stream);
    uint8_t is_spent;
    bool is_whole = fflush(process->stream) == 0 && executor_process_receive(process, INFINITY, &is_spent, 1);
    for (size_t i = 0; is_whole && i < batch->done; i++)
        is_whole = !batch->trials[i].novelty || receive_features(process, &batch->trials[i].drawn);
    return is_whole && !is_spent;
}

void stand_in_run_batch(struct stand_in *stand_in, const uint8_t *bytes, size_t size, size_t ordered)
{
    struct executor_process *process = &stand_in->process;
    stand_in->job->stand_in_has_turn = true;
    if ((process->stream || executor_process_start(process, stand_in->target, "stand-in")) &&
        !exchange(stand_in, (struct order){ordered, size}, bytes)) {
        executor_process_stop(process);
        unconfirmed_save_if_running(stand_in->shared, stand_in->job);
    }
    stand_in->job->stand_in_has_turn = false;
}
