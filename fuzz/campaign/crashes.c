#include "campaign/crashes.h"

enum { MOST_RETRIES = 3 };

struct crash *crashes_find(const struct crashes *crashes, uint64_t signature)
{
    for (size_t i = 0; i < crashes->list.count; i++)
        if (crashes->list.items[i].signature == signature)
            return &crashes->list.items[i];
    return NULL;
}

bool crashes_want(const struct crashes *crashes, uint64_t signature)
{
    for (size_t i = 0; i < crashes->explained.count; i++)
        if (crashes->explained.items[i] == signature)
            return false;
    const struct crash *crash = crashes_find(crashes, signature);
    return !crash || (crash->standing == STANDING_UNCONFIRMED && crash->retries < MOST_RETRIES);
}

void crashes_ask_for(struct crashes *crashes, uint64_t signature, bool wanted)
{
    struct signature_slot *slot = shared_memory_signature(crashes->shared, signature);
    if (slot)
        slot->state = wanted ? SIGNATURE_WANTED : SIGNATURE_FILED;
}

struct crash *crashes_enter(struct crashes *crashes, const struct finding *finding, enum standing standing)
{
    const uint64_t signature = finding_signature(finding);
    if (!crashes_find(crashes, signature))
        ARRAY_PUSH(crashes->list, (struct crash){.name = finding_name(finding), .signature = signature});
    struct crash *crash = crashes_find(crashes, signature);
    crash->standing = standing;
    crashes_ask_for(crashes, signature, crashes_want(crashes, signature));
    return crash;
}

static uint64_t hits_of(struct shared_memory *shared, uint64_t signature)
{
    const struct signature_slot *slot = signature ? shared_memory_signature(shared, signature) : NULL;
    uint64_t hits = 0;
    for (size_t i = 0; slot && i < shared->job_count; i++)
        hits += shared->jobs[i].hits[slot - shared->signatures];
    return hits;
}

void crashes_count_hits(const struct crashes *crashes, struct progress *progress)
{
    for (size_t i = 0; i < crashes->list.count; i++) {
        const struct crash *crash = &crashes->list.items[i];
        struct sighting *sighting = progress_sighting(progress, crash->name.text);
        if (sighting)
            sighting->hits = crash->other_hits + hits_of(crashes->shared, crash->signature) +
                             hits_of(crashes->shared, crash->symptom);
    }
}
