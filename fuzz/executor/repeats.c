#include "executor/repeats.h"

#include "executor/checkers/checkers.h"
#include "executor/launch.h"

#include <stdlib.h>

enum {
    MOST_RECORDS = 32,
    MOST_OBJECTS = 256, // of one launch
    // Copies are made only if they have no more bytes than these for each access of a warp. So they cost a
    // launch that is new a few percent of its time, and one that has come before less than all of it.
    BYTES_FOR_NEW = 32,
    BYTES_FOR_KNOWN = 2048,
    FREE_BYTES = 64 << 10,
};

#define MOST_COPIED_BYTES (UINT64_C(1) << 30) // and as many again for what launches change

// An object that a launch has touched.
struct copy {
    uint64_t start, bytes;
    uint8_t *before, *after; // the same if the launch leaves it as it is; NULL if there are no copies
    uint64_t version;        // under which the object last held `before`
    uint64_t losses;         // of its written bytes
};

struct record {
    struct executor_launch request; // of its latest time, with the arguments below
    uint8_t poison;
    uint64_t misses;   // in a row
    uint64_t bytes;    // of the objects that it touched the last time
    uint64_t accesses; // of its warps that time
    bool may_be_copied;
    bool is_complete; // the copies tell all that it does
    ARRAY(struct copy) copies;
    uint32_t owed_tick; // of its latest time if that was left out, and has not been made up for; else 0
    void *arguments[];  // end with NULL
};

static size_t parameter_bytes(const struct executor_launch *request, size_t index)
{
    return request->kernel->parameters[index]->bytes;
}

static bool is_same_launch(const struct record *record, const struct executor_launch *request, uint8_t poison)
{
    const struct executor_launch *known = &record->request;
    bool is_same = known->kernel == request->kernel && record->poison == poison &&
                   !memcmp(known->grid, request->grid, sizeof known->grid) &&
                   !memcmp(known->block, request->block, sizeof known->block) &&
                   !memcmp(known->cluster, request->cluster, sizeof known->cluster) &&
                   known->shared_bytes == request->shared_bytes &&
                   known->cooperative == request->cooperative &&
                   known->has_huge_data == request->has_huge_data;
    for (size_t i = 0; is_same && i < request->kernel->parameter_count; i++)
        is_same = !memcmp(record->arguments[i], request->arguments[i], parameter_bytes(request, i));
    return is_same;
}

static uint8_t *copy_of(const void *memory, size_t bytes)
{
    return memcpy(memory_require(malloc(bytes + 1)), memory, bytes);
}

static void drop_copies(struct record *record)
{
    for (size_t i = 0; i < record->copies.count; i++) {
        struct copy *copy = &record->copies.items[i];
        if (copy->after != copy->before)
            free(copy->after);
        free(copy->before);
        copy->before = copy->after = NULL;
    }
    record->is_complete = false;
}

static void destroy_record(struct record *record)
{
    drop_copies(record);
    for (void **argument = record->arguments; *argument; argument++)
        free(*argument);
    free(record->copies.items);
    free(record);
}

// Each `after` is turned back into `before`, and the launch turns it into itself again.
static void make_up_for(struct executor *executor, struct record *record)
{
    const uint8_t poison = executor->settings.poison;
    uint8_t **memories = memory_allocate(record->copies.count + 1, sizeof *memories);
    for (size_t i = 0; i < record->copies.count; i++) {
        const struct copy *copy = &record->copies.items[i];
        struct object *object = global_object(executor, copy->start);
        memories[i] = object->memory;
        object->memory =
            copy->after == copy->before ? copy->after : memcpy(copy->after, copy->before, copy->bytes);
    }
    executor->settings.poison = record->poison;
    checkers_begin_making_up(executor->checkers, record->owed_tick);
    launch_run(executor, &record->request, &(struct error){0});
    checkers_end_making_up(executor->checkers);
    executor->settings.poison = poison;
    for (size_t i = 0; i < record->copies.count; i++)
        global_object(executor, record->copies.items[i].start)->memory = memories[i];
    free(memories);
}

static bool is_owed_to(const struct executor *executor, const struct record *record, uint32_t timeline)
{
    return record->owed_tick &&
           !checkers_follows(executor->checkers, timeline, record->request.timeline, record->owed_tick);
}

// The records are in the order of their latest times. Whatever races with an earlier time of a launch also
// races with its latest. Returns the accesses that it took.
static uint64_t catch_up(struct executor *executor)
{
    uint64_t accesses = 0;
    for (size_t i = 0; i < executor->records.count; i++) {
        struct record *record = executor->records.items[i];
        if (is_owed_to(executor, record, HOST_TIMELINE)) {
            make_up_for(executor, record);
            accesses += record->accesses;
        }
        record->owed_tick = 0;
    }
    return accesses;
}

void repeats_before_access(struct executor *executor, uint32_t timeline, uint64_t address)
{
    for (size_t i = 0; i < executor->records.count; i++) {
        const struct record *record = executor->records.items[i];
        for (size_t k = 0; is_owed_to(executor, record, timeline) && k < record->copies.count; k++)
            if (address_in_whole(executor, address) - record->copies.items[k].start <
                record->copies.items[k].bytes)
                catch_up(executor);
    }
}

void repeats_release(struct executor *executor)
{
    while (executor->records.count)
        destroy_record(executor->records.items[--executor->records.count]);
}

void repeats_forget(struct executor *executor)
{
    catch_up(executor);
    repeats_release(executor);
}

// NULL if there is none.
static struct record *find_record(const struct executor *executor, const struct executor_launch *request)
{
    for (size_t i = executor->records.count; i-- > 0;)
        if (is_same_launch(executor->records.items[i], request, executor->settings.poison))
            return executor->records.items[i];
    return NULL;
}

static void take_out(struct executor *executor, const struct record *record)
{
    size_t kept = 0;
    for (size_t i = 0; i < executor->records.count; i++)
        if (executor->records.items[i] != record)
            executor->records.items[kept++] = executor->records.items[i];
    executor->records.count = kept;
}

static void make_latest(struct executor *executor, struct record *record,
                        const struct executor_launch *request)
{
    take_out(executor, record);
    ARRAY_PUSH(executor->records, record);
    record->request = *request;
    record->request.arguments = record->arguments;
}

// Nothing is owed.
static struct record *add_record(struct executor *executor, const struct executor_launch *request)
{
    if (executor->records.count == MOST_RECORDS) {
        struct record *oldest = executor->records.items[0];
        take_out(executor, oldest);
        destroy_record(oldest);
    }
    struct record *record =
        memory_allocate(1, sizeof *record + (request->kernel->parameter_count + 1) * sizeof(void *));
    record->poison = executor->settings.poison;
    for (size_t i = 0; i < request->kernel->parameter_count; i++)
        record->arguments[i] = copy_of(request->arguments[i], parameter_bytes(request, i));
    return record;
}

static bool finds_same_memory(const struct executor *executor, const struct record *record)
{
    for (size_t i = 0; i < record->copies.count; i++) {
        struct copy *copy = &record->copies.items[i];
        const struct object *object = global_object(executor, copy->start);
        if (copy->losses != object->shadow.written.losses ||
            (copy->version != object->shadow.version &&
             memcmp(object->memory, copy->before, copy->bytes) != 0))
            return false;
        copy->version = object->shadow.version;
    }
    return true;
}

// False if the launch has to run.
static bool leave_out(struct executor *executor, struct record *record, const struct executor_launch *request)
{
    if (!record->is_complete || request->is_dependent || has_faulted(executor) ||
        !checkers_follows_all(executor->checkers, request->timeline) || !finds_same_memory(executor, record))
        return false;
    for (size_t i = 0; i < record->copies.count; i++) {
        const struct copy *copy = &record->copies.items[i];
        struct object *object = global_object(executor, copy->start);
        if (copy->after != copy->before) {
            memcpy(object->memory, copy->after, copy->bytes);
            object->shadow.version++;
        }
    }
    record->owed_tick = checkers_take_tick(executor->checkers, request->timeline);
    record->misses = 0;
    make_latest(executor, record, request);
    return true;
}

// Drops the copies of the oldest records if need be. Nothing is owed.
static void make_room(const struct executor *executor, uint64_t bytes)
{
    for (size_t i = executor->records.count; i-- > 0;) {
        struct record *record = executor->records.items[i];
        if (record->is_complete && (bytes += record->bytes) > MOST_COPIED_BYTES)
            drop_copies(record);
    }
}

// Of the objects that the launch touched the last time.
static void copy_before(const struct executor *executor, struct record *record)
{
    for (size_t i = 0; i < record->copies.count; i++) {
        struct copy *copy = &record->copies.items[i];
        const struct object *object = global_object(executor, copy->start);
        copy->before = copy->after = copy_of(object->memory, copy->bytes);
    }
}

// Moves an earlier copy of the object to `copy`, or else makes one. False if what the object held before the
// launch both matters and is unknown.
static bool complete_copy(struct copy *copy, const struct object *object, struct use use,
                          struct record *earlier)
{
    for (size_t i = 0; i < earlier->copies.count; i++) {
        struct copy *known = &earlier->copies.items[i];
        if (known->start == copy->start && known->before) {
            copy->before = copy->after = known->before;
            known->before = known->after = NULL;
        }
    }
    if (!copy->before && use.was_read && use.was_changed)
        return false;
    if (!copy->before)
        copy->before = copy->after = copy_of(object->memory, copy->bytes);
    else if (use.was_changed && memcmp(copy->before, object->memory, copy->bytes) != 0)
        copy->after = copy_of(object->memory, copy->bytes);
    copy->version = object->shadow.version - (copy->after != copy->before);
    return true;
}

// A launch that runs costs its own accesses, and those of the launches that are made up for because of it.
static bool is_worth_copying(const struct record *record, uint64_t made_up, uint64_t bytes_an_access)
{
    return record->may_be_copied &&
           record->bytes <= FREE_BYTES + (record->accesses + made_up) * bytes_an_access;
}

// Lists the objects that the launch has just touched, and copies them if that is worth it.
static void note_footprint(struct executor *executor, struct record *record, uint64_t made_up,
                           uint64_t bytes_an_access)
{
    const struct footprint *footprint = &executor->footprint;
    struct record earlier = *record;
    *record = (struct record){earlier.request, earlier.poison, .misses = earlier.misses,
                              .accesses = footprint->accesses};
    for (size_t i = 0; !footprint->is_incomplete && i < footprint->starts.count; i++) {
        const struct object *object = global_object(executor, footprint->starts.items[i]);
        ARRAY_PUSH(record->copies,
                   (struct copy){object->start, object->bytes, .losses = object->shadow.written.losses});
        record->bytes += object->bytes;
    }
    record->may_be_copied = !footprint->is_incomplete && record->copies.count <= MOST_OBJECTS &&
                            record->bytes <= MOST_COPIED_BYTES;
    bool is_complete = is_worth_copying(record, made_up, bytes_an_access);
    if (is_complete)
        make_room(executor, record->bytes);
    for (size_t i = 0; is_complete && i < record->copies.count; i++) {
        const struct object *object = global_object(executor, record->copies.items[i].start);
        is_complete = complete_copy(&record->copies.items[i], object,
                                    checkers_use_of(executor->checkers, object), &earlier);
    }
    record->is_complete = is_complete;
    if (!is_complete)
        drop_copies(record);
    drop_copies(&earlier);
    free(earlier.copies.items);
}

// A launch whose memory is never the same twice is copied ever more rarely.
bool repeats_launch(struct executor *executor, const struct executor_launch *request, struct error *error)
{
    struct record *record = find_record(executor, request);
    if (record && leave_out(executor, record, request))
        return true;
    const uint64_t made_up = catch_up(executor);
    const bool is_new = !record, tries_again = record && is_power_of_two(++record->misses) &&
                                               is_worth_copying(record, made_up, BYTES_FOR_KNOWN);
    record = is_new ? add_record(executor, request) : record;
    make_latest(executor, record, request);
    if (tries_again) {
        drop_copies(record);
        copy_before(executor, record);
    }
    const bool ran = launch_run(executor, request, error);
    executor->footprint.is_incomplete |= !ran || has_faulted(executor);
    for (size_t i = 0; i < executor->footprint.starts.count; i++) {
        struct object *object = global_object(executor, executor->footprint.starts.items[i]);
        object->shadow.version +=
            executor->footprint.is_incomplete || checkers_use_of(executor->checkers, object).was_changed;
    }
    if (is_new || tries_again)
        note_footprint(executor, record, made_up, is_new ? BYTES_FOR_NEW : BYTES_FOR_KNOWN);
    return ran;
}
