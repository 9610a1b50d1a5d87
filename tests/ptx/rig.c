#include "rig.h"

#include "base/files.h"
#include "base/memory.h"
#include "require.h"

#include <stdlib.h>
#include <string.h>

char *rig_read_file(const char *path)
{
    struct error error;
    char *text = file_read(path, PTX_MAX_BYTES, NULL, &error);
    require(text, error.message);
    return text;
}

static bool read_device(void *context, void *to, uint64_t address, size_t bytes)
{
    (void)context;
    return runner_read(to, address, bytes);
}

const struct device_reader RIG_READER = {read_device, NULL};

static void clear(uint64_t offset, size_t bytes)
{
    void *zeros = memory_allocate(bytes, 1);
    runner_write(slot_start(CONTROL_SLOT) + offset, zeros, bytes);
    free(zeros);
}

void rig_load(const struct rig *rig)
{
    static bool has_control;
    runner_load(rig->instrumented, rig->count, rig->is_linked);
    if (!has_control)
        runner_map(CONTROL_SLOT, CONTROL_BYTES);
    has_control = true;
    clear(0, CONTROL_BYTES);
    for (size_t i = 0; i < rig->count; i++) {
        const char *registrar = instrument_registrar(rig->instrumenter, rig->modules[i]);
        if (registrar)
            runner_launch(&(struct launch){.kernel = registrar});
    }
}

struct rig *rig_create(const char *const *texts, size_t count, bool is_linked)
{
    struct rig *rig = memory_allocate(1, sizeof *rig);
    *rig = (struct rig){.instrumenter = instrumenter_create(), .count = count, .is_linked = is_linked};
    struct numbering numbering = {0};
    for (size_t i = 0; i < count; i++) {
        struct error error;
        rig->modules[i] = ptx_parse(texts[i], strlen(texts[i]), &error);
        require(rig->modules[i], error.message);
        rig->instrumented[i] =
            instrument_module(rig->instrumenter, rig->modules[i], numbering, is_linked, &error);
        require(rig->instrumented[i], error.message);
        numbering.first_edge += rig->modules[i]->edge_count;
        numbering.first_compare += rig->modules[i]->compare_count;
    }
    rig_load(rig);
    return rig;
}

void rig_destroy(struct rig *rig)
{
    instrumenter_destroy(rig->instrumenter);
    for (size_t i = 0; i < rig->count; i++)
        ptx_module_destroy(rig->modules[i]);
    free(rig);
}

enum fault_kind rig_run(struct rig *rig, const struct launch *launch)
{
    runner_write(slot_start(CONTROL_SLOT), &rig->control, sizeof rig->control);
    clear(CONTROL_EDGES, rig->modules[0]->edge_count);
    clear(CONTROL_COMPARES, rig->modules[0]->compare_count * sizeof(struct operands));
    rig->seconds = runner_launch(launch);
    runner_read(&rig->record, slot_start(CONTROL_SLOT) + offsetof(struct control, record),
                sizeof rig->record);
    rig->fault = (struct fault){0};
    if (rig->record.claimed)
        instrument_explain(rig->instrumenter, &rig->record, RIG_READER, &rig->fault);
    return rig->fault.kind;
}
