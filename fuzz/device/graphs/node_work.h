// What one node of a graph does.
#pragma once

#include "device/library_call.h"
#include "device/work.h"

enum node_kind {
    NODE_EMPTY,
    NODE_KERNEL,
    NODE_TRANSFER,
    NODE_HOST_FUNCTION,
    NODE_CHILD,
    NODE_EVENT_WAIT,
    NODE_EVENT_RECORD,
    NODE_ALLOCATE,
    NODE_FREE,
    // Only a capture makes these.
    NODE_LIBRARY_CALL,
    NODE_CLOSED_CODE,
};

// A graph takes its own copy of all that this points to, and ignores the streams.
struct node_work {
    enum node_kind kind;
    union {
        struct launch launch;
        struct transfer transfer;
        struct {
            CUhostFn function;
            void *data;
        } host;
        CUgraph child;
        CUevent event;
        struct {
            const char *call; // a literal
            void *pointer;    // chosen when a node that allocates is added, and the same at each launch
            size_t bytes;
        } memory;
        const struct library_call *library_call;
        struct closed_graph *closed;
    };
    // A kernel's arguments in one buffer, in place of those of `launch`. The graph's copy has them unpacked.
    const char *packed_arguments;
    size_t packed_bytes;
};
