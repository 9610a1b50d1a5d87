// The inside of graphs. They are lanefuzz's own on every back end, and launching one issues its nodes as
// ordinary work, so each gets the same checks. The device is locked.
#pragma once

#include "device/graphs/node_work.h"
#include "device/state.h"

// Each handle points at a structure that starts with its kind.
enum handle_kind { HANDLE_NODE, HANDLE_GRAPH, HANDLE_EXECUTABLE };

struct node_list {
    struct node **items;
    size_t count, capacity;
};

struct node {
    enum handle_kind kind;
    struct graph *graph;
    size_t index;
    uint64_t id, original_id; // the second is that of the node that this one was copied from
    struct node_list dependencies, dependents;
    struct node_work work;
    struct call_stack stack; // of the call that gave it its work
    bool is_disabled;
};

// An executable graph is a copy in which each node comes after its dependencies.
struct graph {
    enum handle_kind kind;
    uint64_t id;
    struct node_list nodes;
    bool is_child, is_being_captured; // so the program cannot destroy it

    // Of an executable one.
    uint64_t flags;
    CUevent last_launch; // borrowed
};

// What closed code has given to a capturing stream, as a graph of the driver's.
struct closed_graph {
    CUgraphExec executable;
    size_t references;
};

// Both are NULL for a handle that is not in use.
struct graph *graph_of(struct device *device, const void *handle, enum handle_kind kind);
struct node *node_of(struct device *device, const void *handle);

struct graph *graph_create(struct device *device, enum handle_kind kind);
// NULL if an executable copy is asked of a graph with a cycle.
struct graph *graph_copy(struct device *device, const struct graph *graph, enum handle_kind kind);
void graph_destroy(struct device *device, struct graph *graph);
bool graph_has_memory_nodes(const struct graph *graph);
// The copy that was made of the node, also within child graphs; NULL if there is none.
struct node *graph_find_copy(const struct graph *graph, const struct node *original);
// The same by handles.
struct node *node_in_executable(struct device *device, CUgraphExec executable, CUgraphNode node);
// Destroys all that the program has left behind.
void graphs_release(struct device *device);

// A node that allocates gets its pointer. NULL, with a status, if a graph cannot hold such work.
struct node *node_add(struct device *device, struct graph *graph, const struct node_work *work,
                      CUresult *status);
// The work must be of the node's kind.
CUresult node_set_work(struct device *device, struct node *node, const struct node_work *work);
CUgraphNodeType node_type(const struct node *node);
void node_destroy(struct device *device, struct node *node);
void node_connect(struct node *from, struct node *to);
void node_disconnect(struct node *from, struct node *to);

bool node_list_holds(const struct node_list *list, const struct node *node);
