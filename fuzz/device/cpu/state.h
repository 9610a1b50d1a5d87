// The inside of the cpu back end.
#pragma once

#include "device/state.h"
#include "executor/executor.h"

enum timeline_role { TIMELINE_UNUSED, TIMELINE_STREAM, TIMELINE_EVENT };

// A stream's or an event's handle points at one of these, and its index is the executor's timeline.
struct timeline {
    enum timeline_role role;
    unsigned flags;
    int priority;
    uint32_t number;    // of a stream among those that the run has made; 0 for a default stream
    uint32_t ordinal;   // of its device
    bool is_legacy;     // a device's default stream
    bool is_per_thread; // a host thread's default stream
    pthread_t thread;
    bool is_recorded;
    bool was_queried; // since its last work
    bool has_work;    // a stream that is among `working`
};

struct timelines {
    struct timeline all[EXECUTOR_TIMELINES];
    // The streams with work that the host has not waited for, destroyed ones too.
    uint32_t working[EXECUTOR_TIMELINES];
    size_t working_count;
    uint32_t created_count, stream_count, next;
};

// A launch or a copy, as a race report speaks of it.
struct host_call {
    struct call_stack stack;
    uint32_t stream_number, ordinal; // as in its timeline
    bool is_per_thread;
    bool is_node; // of a graph
};

struct mapping {
    void *memory;
    size_t bytes;
    bool is_at_slot; // the host reaches it at its device address
    bool is_on_heap;
};

struct cpu_slot {
    struct mapping mapping;
    CUDA_ARRAY3D_DESCRIPTOR array_shape; // a CUarray is its memory's address
    char *before_kernels;                // what the host would read in its allocation, had no kernel run yet
};

// Its handle is that of its first level.
struct mipmap {
    CUarray levels[MAX_MIPMAP_LEVELS];
    unsigned count;
};

struct cpu {
    struct executor *executor;
    struct sparse slots; // struct cpu_slot
    struct timelines timelines;
    ARRAY(struct host_call) operations; // of a run with full checks, numbered from 1
    struct host_races *host_races;
    uint64_t call_count; // of those that issue work or wait for it
    ARRAY(struct warned {
        enum fault_kind kind;
        const struct ptx_instruction *instruction;
    })
    warned;                   // the executor's warnings that are in the report
    uint64_t suppressed[256]; // hashes of the latest faults that the run has gone on behind
    ARRAY(struct mipmap) mipmaps;
    unsigned architecture; // 90 for compute capability 9.0
    bool is_architecture_chosen;
    size_t limits[CU_LIMIT_MAX];
};

static inline struct cpu_slot *cpu_slot(struct device *device, const struct allocation *allocation)
{
    return sparse_make(&device->cpu->slots, allocation->slot, sizeof(struct cpu_slot));
}
