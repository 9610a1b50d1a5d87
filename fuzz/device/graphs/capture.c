#include "device/graphs/capture.h"

#include "device/faults.h"
#include "device/graphs/nodes.h"

#include <stdlib.h>

// A stream that takes part in a capture, or an event that has been recorded in one.
struct member {
    struct capture *capture;
    void *handle;
    bool is_event;
    struct node_list dependencies; // of what comes next

    // Of a stream.
    pthread_t thread; // that used it last
    bool is_blocking, is_lent;
};

struct capture {
    struct graph *graph;
    bool owns_graph;
    uint64_t id;
    CUstreamCaptureMode mode;
    pthread_t thread;
    const char *invalidated_by;     // or NULL
    ARRAY(struct member *) members; // the first is the stream that began it
};

#define EACH_MEMBER(device, member)                                                          \
    for (size_t capture_ = 0; capture_ < (device)->graphs.captures.count; capture_++)        \
        for (size_t member_ = 0;                                                             \
             member_ < (device)->graphs.captures.items[capture_]->members.count &&           \
             ((member) = (device)->graphs.captures.items[capture_]->members.items[member_]); \
             member_++)

static bool is_this_thread(pthread_t thread)
{
    return pthread_equal(thread, pthread_self());
}

static struct member *find_member(struct device *device, const void *handle, bool is_event)
{
    struct member *member;
    EACH_MEMBER (device, member)
        if (handle && member->handle == handle && member->is_event == is_event &&
            (handle != CU_STREAM_PER_THREAD || is_this_thread(member->thread)))
            return member;
    return NULL;
}

static struct member *add_member(struct capture *capture, struct member fresh)
{
    struct member *member = memory_allocate(1, sizeof *member);
    *member = fresh;
    member->capture = capture;
    member->thread = pthread_self();
    ARRAY_PUSH(capture->members, member);
    return member;
}

static void add_dependencies(struct member *member, struct node *const *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!node_list_holds(&member->dependencies, nodes[i]))
            ARRAY_PUSH(member->dependencies, nodes[i]);
}

static CUresult invalidate(struct capture *capture, const char *deed, CUresult status)
{
    if (!capture->invalidated_by)
        capture->invalidated_by = deed;
    return status;
}

// The legacy stream would wait for a blocking one.
static CUresult forbid_legacy(struct device *device, CUstream stream)
{
    CUresult status = CUDA_SUCCESS;
    struct member *member;
    EACH_MEMBER (device, member)
        if (is_legacy(stream) && member->is_blocking)
            status = invalidate(member->capture, "a use of the default stream",
                                CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    return status;
}

CUresult capture_forbid_in_stream(struct device *device, CUstream stream, const char *deed)
{
    const struct member *member = find_member(device, stream, false);
    return member ? invalidate(member->capture, deed, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
                  : forbid_legacy(device, stream);
}

CUresult capture_forbid_with_event(struct device *device, CUevent event, const char *deed)
{
    const struct member *member = find_member(device, event, true);
    return member ? invalidate(member->capture, deed, CUDA_ERROR_CAPTURED_EVENT)
                  : capture_forbid(device, true, deed);
}

// Only those threads are listed whose mode is not the default.
static struct thread_mode *mode_of_thread(struct device *device)
{
    for (size_t i = 0; i < device->graphs.thread_modes.count; i++)
        if (is_this_thread(device->graphs.thread_modes.items[i].thread))
            return &device->graphs.thread_modes.items[i];
    return NULL;
}

CUresult device_exchange_capture_mode(struct device *device, CUstreamCaptureMode *mode)
{
    if (!mode || (unsigned)*mode > CU_STREAM_CAPTURE_MODE_RELAXED)
        return CUDA_ERROR_INVALID_VALUE;
    device_lock(device);
    const struct thread_mode wanted = {pthread_self(), *mode};
    struct thread_mode *held = mode_of_thread(device);
    *mode = held ? held->mode : CU_STREAM_CAPTURE_MODE_GLOBAL;
    if (held)
        *held = device->graphs.thread_modes.items[--device->graphs.thread_modes.count];
    if (wanted.mode != CU_STREAM_CAPTURE_MODE_GLOBAL)
        ARRAY_PUSH(device->graphs.thread_modes, wanted);
    device_unlock(device);
    return CUDA_SUCCESS;
}

// By the manual's entry on cudaThreadExchangeStreamCaptureMode.
static bool forbids_unsafe_calls(struct device *device, const struct capture *capture)
{
    const struct thread_mode *own = mode_of_thread(device);
    if (!is_this_thread(capture->thread))
        return !own && capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
    return capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
           !(own && own->mode == CU_STREAM_CAPTURE_MODE_RELAXED);
}

CUresult capture_forbid(struct device *device, bool is_unsafe, const char *deed)
{
    CUresult status = CUDA_SUCCESS;
    for (size_t i = 0; i < device->graphs.captures.count; i++)
        if (!is_unsafe || forbids_unsafe_calls(device, device->graphs.captures.items[i]))
            status =
                invalidate(device->graphs.captures.items[i], deed, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return status;
}

static CUresult append(struct device *device, struct member *stream, struct node_work *work)
{
    if (stream->capture->invalidated_by)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    CUresult status;
    struct node *node = node_add(device, stream->capture->graph, work, &status);
    if (!node)
        return status;
    for (size_t i = 0; i < stream->dependencies.count; i++)
        node_connect(stream->dependencies.items[i], node);
    stream->dependencies.count = 0;
    ARRAY_PUSH(stream->dependencies, node);
    stream->thread = pthread_self();
    if (work->kind == NODE_ALLOCATE)
        work->memory.pointer = node->work.memory.pointer;
    return CUDA_SUCCESS;
}

// NULL unless the failure of such work is a finding.
static const char *name_of(const struct node_work *work)
{
    if (work->kind == NODE_KERNEL)
        return work->launch.kernel->short_name;
    if (work->kind == NODE_TRANSFER)
        return work->transfer.call;
    return work->kind == NODE_LIBRARY_CALL ? work->library_call->name : NULL;
}

bool capture_take(struct device *device, CUstream stream, struct node_work *work, CUresult *status)
{
    struct member *member = find_member(device, stream, false);
    if (member && work->kind == NODE_TRANSFER && !work->transfer.asynchronous)
        invalidate(member->capture, "a synchronous copy", CUDA_SUCCESS);
    *status = member ? append(device, member, work) : forbid_legacy(device, stream);
    if (*status == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED && name_of(work))
        device_refuse_call(device, KIND_LAUNCH_ERROR, name_of(work),
                           "fails: %s has invalidated the capture of its stream",
                           member->capture->invalidated_by);
    else if (*status == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT && name_of(work))
        device_refuse_call(device, KIND_LAUNCH_ERROR, name_of(work),
                           "fails: it uses the default stream while a blocking stream is capturing");
    return member || *status != CUDA_SUCCESS;
}

void capture_forget_event(struct device *device, CUevent event)
{
    struct member *member = find_member(device, event, true);
    if (member)
        member->handle = NULL;
}

bool capture_record_event(struct device *device, CUevent event, CUstream stream, unsigned flags,
                          CUresult *status)
{
    capture_forget_event(device, event);
    const struct member *source = find_member(device, stream, false);
    if (!source || flags & CU_EVENT_RECORD_EXTERNAL)
        return capture_take(device, stream, &(struct node_work){NODE_EVENT_RECORD, .event = event}, status);
    add_dependencies(add_member(source->capture, (struct member){.handle = event, .is_event = true}),
                     source->dependencies.items, source->dependencies.count);
    *status = source->capture->invalidated_by ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
    return true;
}

static struct member *join(struct device *device, struct capture *capture, CUstream stream)
{
    struct stream_facts facts;
    if (device->calls->describe_stream(device, stream, &facts) != CUDA_SUCCESS)
        return NULL;
    return add_member(
        capture, (struct member){.handle = stream, .is_blocking = !(facts.flags & CU_STREAM_NON_BLOCKING)});
}

static CUresult follow_captured(struct device *device, CUstream stream, const struct member *event)
{
    struct member *waiter = find_member(device, stream, false);
    if (is_legacy(stream))
        return invalidate(event->capture, "a use of the default stream", CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (waiter && waiter->capture != event->capture)
        return invalidate(waiter->capture, "a wait for an event of another capture",
                          CUDA_ERROR_STREAM_CAPTURE_MERGE);
    if (!waiter && !(waiter = join(device, event->capture, stream)))
        return CUDA_ERROR_INVALID_HANDLE;
    add_dependencies(waiter, event->dependencies.items, event->dependencies.count);
    return CUDA_SUCCESS;
}

bool capture_follow_event(struct device *device, CUstream stream, CUevent event, unsigned flags,
                          CUresult *status)
{
    const struct member *waiter = find_member(device, stream, false),
                        *captured = find_member(device, event, true);
    if (flags & CU_EVENT_WAIT_EXTERNAL || (!waiter && !captured))
        return capture_take(device, stream, &(struct node_work){NODE_EVENT_WAIT, .event = event}, status);
    if (captured)
        *status = follow_captured(device, stream, captured);
    else if (device->calls->is_recorded(device, event))
        *status = invalidate(waiter->capture, "a wait for an event from outside",
                             CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    else
        *status = CUDA_SUCCESS;
    return true;
}

static bool are_nodes_of(struct device *device, const void *graph, const CUgraphNode *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!nodes || !node_of(device, nodes[i]) || node_of(device, nodes[i])->graph != graph)
            return false;
    return true;
}

static CUresult update(struct device *device, struct member *member, const CUgraphNode *dependencies,
                       size_t count, bool replaces)
{
    if (!member)
        return CUDA_ERROR_ILLEGAL_STATE;
    if (!are_nodes_of(device, member->capture->graph, dependencies, count))
        return CUDA_ERROR_INVALID_VALUE;
    // They may be those that device_describe_capture gave.
    struct node_list old = member->dependencies;
    member->dependencies = (struct node_list){0};
    add_dependencies(member, old.items, replaces ? 0 : old.count);
    add_dependencies(member, (struct node *const *)dependencies, count);
    free(old.items);
    return CUDA_SUCCESS;
}

CUresult device_update_capture(struct device *device, CUstream stream, const CUgraphNode *dependencies,
                               size_t count, bool replaces)
{
    return LOCKED(device, update(device, find_member(device, stream, false), dependencies, count, replaces));
}

// The graph is left to the caller.
static void remove_capture(struct device *device, struct capture *capture)
{
    struct capture **place = device->graphs.captures.items;
    while (*place != capture)
        place++;
    *place = device->graphs.captures.items[--device->graphs.captures.count];
    device->graphs.has_closed_code &= device->graphs.captures.count > 0;
    capture->graph->is_being_captured = false;
    for (size_t i = 0; i < capture->members.count; i++) {
        free(capture->members.items[i]->dependencies.items);
        free(capture->members.items[i]);
    }
    free(capture->members.items);
    free(capture);
}

static void abandon(struct device *device, struct capture *capture)
{
    struct graph *graph = capture->owns_graph ? capture->graph : NULL;
    remove_capture(device, capture);
    if (graph)
        graph_destroy(device, graph);
}

static CUresult begin(struct device *device, CUstream stream, CUstreamCaptureMode mode, CUgraph graph,
                      const CUgraphNode *dependencies, size_t count)
{
    if (is_legacy(stream))
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (find_member(device, stream, false))
        return CUDA_ERROR_ILLEGAL_STATE;
    if ((unsigned)mode > CU_STREAM_CAPTURE_MODE_RELAXED ||
        (graph && !graph_of(device, graph, HANDLE_GRAPH)) ||
        !are_nodes_of(device, graph, dependencies, count))
        return CUDA_ERROR_INVALID_VALUE;
    struct capture *capture = memory_allocate(1, sizeof *capture);
    *capture = (struct capture){.graph = graph ? (struct graph *)graph : graph_create(device, HANDLE_GRAPH),
                                .owns_graph = !graph,
                                .mode = mode,
                                .thread = pthread_self()};
    capture->id = ++device->graphs.latest_id;
    capture->graph->is_being_captured = true;
    ARRAY_PUSH(device->graphs.captures, capture);
    struct member *origin = join(device, capture, stream);
    if (!origin) {
        abandon(device, capture);
        return CUDA_ERROR_INVALID_HANDLE;
    }
    add_dependencies(origin, (struct node *const *)dependencies, count);
    return CUDA_SUCCESS;
}

CUresult device_begin_capture(struct device *device, CUstream stream, CUstreamCaptureMode mode, CUgraph graph,
                              const CUgraphNode *dependencies, size_t count)
{
    return LOCKED(device, begin(device, stream, mode, graph, dependencies, count));
}

// Whether the stream that began the capture comes after what each other stream has been given.
static bool is_joined(const struct capture *capture)
{
    bool *reached = memory_allocate(capture->graph->nodes.count + 1, sizeof *reached), joined = true;
    struct node_list pending = {0};
    const struct node_list *next = &capture->members.items[0]->dependencies;
    for (;; next = &pending.items[--pending.count]->dependencies) {
        for (size_t i = 0; i < next->count; i++)
            if (!reached[next->items[i]->index]) {
                reached[next->items[i]->index] = true;
                ARRAY_PUSH(pending, next->items[i]);
            }
        if (!pending.count)
            break;
    }
    for (size_t i = 1; i < capture->members.count; i++) {
        const struct member *member = capture->members.items[i];
        for (size_t k = 0; !member->is_event && k < member->dependencies.count; k++)
            joined &= reached[member->dependencies.items[k]->index];
    }
    free(pending.items);
    free(reached);
    return joined;
}

static CUresult end(struct device *device, const struct member *member, CUgraph *graph)
{
    if (!member)
        return CUDA_ERROR_ILLEGAL_STATE;
    struct capture *capture = member->capture;
    if (member != capture->members.items[0])
        return invalidate(capture, "an end on another stream", CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && !is_this_thread(capture->thread))
        return invalidate(capture, "an end on another thread", CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    const CUresult status = capture->invalidated_by ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                            : is_joined(capture)    ? CUDA_SUCCESS
                                                    : CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    if (graph)
        *graph = status == CUDA_SUCCESS ? (CUgraph)capture->graph : NULL;
    (graph && *graph ? remove_capture : abandon)(device, capture);
    return status;
}

CUresult device_end_capture(struct device *device, CUstream stream, CUgraph *graph)
{
    return LOCKED(device, end(device, find_member(device, stream, false), graph));
}

struct capture_facts device_describe_capture(struct device *device, CUstream stream)
{
    struct capture_facts facts = {0};
    device_lock(device);
    const struct member *member = find_member(device, stream, false);
    if (member)
        facts = (struct capture_facts){member->capture->invalidated_by ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                                                       : CU_STREAM_CAPTURE_STATUS_ACTIVE,
                                       member->capture->id, (CUgraph)member->capture->graph,
                                       (const CUgraphNode *)member->dependencies.items,
                                       member->dependencies.count};
    else if (device->calls->is_capturing(device, stream))
        facts.status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    device_unlock(device);
    return facts;
}

static void take_back(struct device *device, struct member *member)
{
    member->is_lent = false;
    CUgraphExec executable = NULL;
    if (device->calls->end_closed_capture(device, member->handle, &executable) != CUDA_SUCCESS)
        invalidate(member->capture, "a library's call", CUDA_SUCCESS);
    if (!executable)
        return;
    struct closed_graph *closed = memory_allocate(1, sizeof *closed);
    closed->executable = executable;
    if (append(device, member, &(struct node_work){NODE_CLOSED_CODE, .closed = closed}) != CUDA_SUCCESS) {
        device->calls->destroy_closed_graph(device, executable);
        free(closed);
    }
}

static void take_back_own(struct device *device)
{
    struct member *member;
    device->graphs.take_back = NULL;
    EACH_MEMBER (device, member) {
        if (member->is_lent && is_this_thread(member->thread))
            take_back(device, member);
        else if (member->is_lent)
            device->graphs.take_back = take_back_own;
    }
}

void captures_lend(struct device *device)
{
    struct member *member;
    EACH_MEMBER (device, member)
        if (!member->is_event && is_this_thread(member->thread) &&
            device->calls->begin_closed_capture(device, member->handle) == CUDA_SUCCESS) {
            member->is_lent = true;
            device->graphs.take_back = take_back_own;
        }
}

void device_lend_captures(struct device *device)
{
    if (!device->calls->begin_closed_capture || !device->graphs.captures.count)
        return;
    device_lock(device);
    if (device->graphs.has_closed_code || device->settings.has_unseen_code)
        captures_lend(device);
    device_unlock(device);
}

void captures_abandon(struct device *device)
{
    struct member *member;
    EACH_MEMBER (device, member)
        if (member->is_lent)
            take_back(device, member);
    while (device->graphs.captures.count)
        abandon(device, device->graphs.captures.items[0]);
    device->graphs.thread_modes.count = 0;
}
