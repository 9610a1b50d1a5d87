// A node that has been issued leaves its stream to one of its dependents, and makes the streams of the others
// wait for it. So a chain of nodes needs no stream but the one that the graph is launched on.
#include "device/graphs/replay.h"

#include "device/faults.h"
#include "device/graphs/capture.h"
#include "device/graphs/nodes.h"
#include "device/launch.h"
#include "device/library.h"
#include "device/memory.h"
#include "device/slots.h"
#include "device/streams.h"
#include "device/transfer.h"

#include <stdlib.h>

enum { MAX_BRANCHES = 64 };

struct branch {
    CUstream stream;
    size_t users; // the nodes that have yet to be issued to it
};

struct replay {
    struct device *device;
    const char *call;
    CUresult status; // the first failure
    CUevent event;   // for each edge in turn
    struct branch branches[MAX_BRANCHES];
};

static void note(struct replay *replay, CUresult status)
{
    if (replay->status == CUDA_SUCCESS)
        replay->status = status;
}

static void follow(struct replay *replay, CUstream waiter, CUstream stream)
{
    if (waiter == stream)
        return;
    if (!replay->event)
        note(replay, device_create_event(replay->device, &replay->event, CU_EVENT_DISABLE_TIMING));
    note(replay, device_record_event(replay->device, replay->event, stream, 0));
    note(replay, device_follow_event(replay->device, waiter, replay->event, 0));
}

// NULL if there are too many.
static struct branch *open_branch(struct replay *replay)
{
    struct device *device = replay->device;
    for (struct branch *branch = replay->branches; branch < replay->branches + MAX_BRANCHES; branch++)
        if (!branch->users)
            return device_create_stream(device, &branch->stream, CU_STREAM_NON_BLOCKING, 0) == CUDA_SUCCESS
                       ? branch
                       : NULL;
    device_lock(device);
    report_unchecked(&device->report, replay->call,
                     "a graph has over %d parallel branches, and races among the rest go unseen",
                     MAX_BRANCHES);
    device_unlock(device);
    return NULL;
}

static void leave_branch(struct replay *replay, struct branch *branch)
{
    if (--branch->users == 0)
        device_destroy_stream(replay->device, branch->stream);
}

// Puts a dependent behind all that `from` holds. `is_taken` says whether another has got `from` itself.
static void pass_on(struct replay *replay, struct branch *from, struct branch **dependent, bool *is_taken)
{
    if (!*dependent) {
        struct branch *fresh = *is_taken ? open_branch(replay) : NULL;
        *dependent = fresh ? fresh : from;
        (*dependent)->users++;
        *is_taken = true;
    }
    follow(replay, (*dependent)->stream, from->stream);
}

static CUresult issue_transfer(struct device *device, struct transfer transfer, CUstream stream)
{
    transfer.stream = stream;
    transfer.asynchronous = transfer.is_node = true;
    // The driver would read a pageable source at once, before a host node has written it.
    if (device->backend != BACKEND_CPU && !transfer.is_fill && !transfer.from.array &&
        device_memory_kind(device, transfer.from.pointer) == MEMORY_PAGEABLE)
        device->calls->wait_for_stream(device, stream_in_use(device, stream));
    return device_transfer(device, &transfer);
}

static CUresult issue_allocation(struct device *device, const void *pointer, CUstream stream)
{
    const struct allocation *allocation = allocation_at(&device->allocations, pointer);
    const CUresult status = slot_provide(device, allocation);
    return status == CUDA_SUCCESS
               ? device->calls->order_allocation(device, allocation, stream_in_use(device, stream))
               : status;
}

static CUresult issue_work(struct device *device, const struct node *node, CUstream stream)
{
    struct node_work work = node->work;
    switch (work.kind) {
    case NODE_KERNEL:
        work.launch.stream = stream;
        // Only then is it clear which kernel it may overlap.
        work.launch.is_dependent &= node->dependencies.count == 1;
        return device_launch(device, &work.launch);
    case NODE_TRANSFER:
        return issue_transfer(device, work.transfer, stream);
    case NODE_EVENT_WAIT:
        return device_follow_event(device, stream, work.event, 0);
    case NODE_EVENT_RECORD:
        return device_record_event(device, work.event, stream, 0);
    case NODE_ALLOCATE:
        return issue_allocation(device, work.memory.pointer, stream);
    case NODE_FREE:
        return device_free_async(device, work.memory.call, work.memory.pointer, stream);
    case NODE_LIBRARY_CALL:
        library_replay_call(device, work.library_call, stream);
        return CUDA_SUCCESS;
    case NODE_CLOSED_CODE:
        return report_skips_work(&device->report)
                   ? CUDA_SUCCESS
                   : device->calls->launch_closed_graph(device, work.closed->executable,
                                                        stream_in_use(device, stream));
    default:
        return CUDA_SUCCESS;
    }
}

static void issue_graph(struct replay *replay, const struct graph *graph, CUstream stream);

static void issue_node(struct replay *replay, const struct node *node, CUstream stream)
{
    struct device *device = replay->device;
    if (node->work.kind == NODE_CHILD) {
        issue_graph(replay, (const struct graph *)node->work.child, stream);
    } else if (node->work.kind == NODE_HOST_FUNCTION) {
        // The device must not be locked while the user's code runs.
        note(replay,
             device_launch_host_function(device, stream, node->work.host.function, node->work.host.data));
    } else if (!node->is_disabled) {
        device_lock(device);
        device->graphs.node_stack = &node->stack;
        note(replay, issue_work(device, node, stream));
        device->graphs.node_stack = NULL;
        device_unlock(device);
    }
}

static void issue_graph(struct replay *replay, const struct graph *graph, CUstream stream)
{
    const struct node_list *nodes = &graph->nodes;
    struct branch start = {stream, .users = 1}, *end = NULL;
    struct branch **branches = memory_allocate(nodes->count + 1, sizeof *branches);
    bool is_taken = false;
    for (size_t i = 0; i < nodes->count; i++)
        if (!nodes->items[i]->dependencies.count)
            pass_on(replay, &start, &branches[i], &is_taken);
    for (size_t i = 0; i < nodes->count; i++) {
        const struct node_list *dependents = &nodes->items[i]->dependents;
        issue_node(replay, nodes->items[i], branches[i]->stream);
        is_taken = false;
        for (size_t k = 0; k < dependents->count; k++)
            pass_on(replay, branches[i], &branches[dependents->items[k]->index], &is_taken);
        if (!dependents->count)
            pass_on(replay, branches[i], &end, &is_taken);
        leave_branch(replay, branches[i]);
    }
    if (end) {
        follow(replay, stream, end->stream);
        leave_branch(replay, end);
    }
    free(branches);
}

// Launches of one graph follow each other, on whatever streams. A few events serve all graphs, since the
// executor has only so many.
static CUevent event_of_last_launch(struct device *device, struct graph *graph)
{
    struct graphs *graphs = &device->graphs;
    if (!graph->last_launch) {
        CUevent *event = &graphs->launch_events[graphs->launched_count++ % COUNT_OF(graphs->launch_events)];
        if (!*event)
            device_create_event(device, event, CU_EVENT_DISABLE_TIMING);
        graph->last_launch = *event;
    }
    return graph->last_launch;
}

static CUresult free_earlier_memory(struct device *device, const char *call, const struct graph *graph,
                                    CUstream stream)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node_work *work = &graph->nodes.items[i]->work;
        if (work->kind != NODE_ALLOCATE ||
            allocation_at(&device->allocations, work->memory.pointer)->state != ALLOCATION_LIVE)
            continue;
        if (!(graph->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)) {
            device_refuse_call(device, KIND_LAUNCH_ERROR, call,
                               "fails: the memory from the graph's last launch has not been freed");
            return CUDA_ERROR_INVALID_VALUE;
        }
        device_free_async(device, call, work->memory.pointer, stream);
    }
    return CUDA_SUCCESS;
}

static CUresult prepare(struct device *device, const char *call, struct graph *graph, CUstream stream)
{
    if (!graph) {
        device_refuse_call(device, KIND_LAUNCH_ERROR, call,
                           "fails: its graph was never instantiated, or has been destroyed");
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (device->peers.has_left_first) {
        report_stop(&device->report, STOP_UNSUPPORTED,
                    "lanefuzz cannot run %s once several devices are in use", call);
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    CUresult status = capture_forbid_in_stream(device, stream, call);
    if (status == CUDA_SUCCESS)
        status = device_follow_event(device, stream, event_of_last_launch(device, graph), 0);
    if (status == CUDA_SUCCESS)
        return free_earlier_memory(device, call, graph, stream);
    device_refuse_call(device, KIND_LAUNCH_ERROR, call, "fails: its stream is capturing, or does not exist");
    return status;
}

CUresult device_launch_graph(struct device *device, const char *call, CUgraphExec executable, CUstream stream)
{
    struct graph *graph = LOCKED(device, graph_of(device, executable, HANDLE_EXECUTABLE));
    struct replay replay = {device, call, .status = LOCKED(device, prepare(device, call, graph, stream))};
    if (replay.status != CUDA_SUCCESS)
        return replay.status;
    issue_graph(&replay, graph, stream);
    note(&replay, device_record_event(device, graph->last_launch, stream, 0));
    if (replay.event)
        device_destroy_event(device, replay.event);
    return replay.status;
}
