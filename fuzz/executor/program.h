// A kernel and all that it calls, decoded into one list of steps over one register file.
#pragma once

#include "base/memory.h"
#include "executor/lanes.h"
#include "executor/object.h"

struct warp;
struct step;

// Does the step for `lanes`, of which there is at least one. Returns the step that all active lanes take
// next; or NULL after a fault, once each active lane has been parked or has exited, or if they are to resume.
typedef const struct step *step_function(struct warp *warp, const struct step *step, uint32_t lanes);

// When `compute` may overwrite all lanes, in place of `run`. A warp's own level says which it can allow.
enum directness { NEVER_DIRECT, DIRECT_IF_CONVERGED, ALWAYS_DIRECT };

// How far an access is atomic, or a fence reaches. The device is the only one in its system.
enum scope { SCOPE_NONE, SCOPE_BLOCK, SCOPE_CLUSTER, SCOPE_DEVICE };

// Of an access. From VOLATILE on they are what the PTX manual calls strong.
enum semantics {
    WEAK,
    WEAK_BEFORE_SWAP, // a load whose value a compare-and-swap may check
    CACHE_HINTED,     // weak, but it bypasses L1
    VOLATILE,
    STRONG,
    ATOMIC,
    SWAP,
};

// What becomes of a step's results.
enum { USE_ANY = 1, USE_DECIDES = 2 /* a branch */, USE_STORED = 4 };

// A program has a version of its native code for each kind of set of active lanes.
enum coverage { ANY_LANES, LOWER_HALF, WHOLE_WARP, COVERAGE_COUNT };

// In every register file, this one holds true.
enum { TRUE_REGISTER = 0 };

enum { STEP_MAX_OPERANDS = 272 /* as the widest wgmma needs */, STEP_INDEX_BITS = 20 };

struct step {
    operation_function *compute; // if the step is pure
    const struct operation *operation;
    uint32_t *operands; // registers, destinations first
    step_function *run;
    uint32_t guard, guard_flip; // the lanes that take part are the guard's mask, XOR the flip
    uint8_t directness;         // enum directness
    uint8_t overwrites;         // enum directness: likewise for a load
    uint16_t destination_count, operand_count;

    // Of an access.
    uint8_t space, scope, semantics; // enums of these names
    uint8_t uses;
    uint8_t element_bytes;
    uint8_t used_bytes; // of a load of one element, a bit for each; 0 for all
    bool is_signed : 1, acquires : 1, releases : 1;
    bool checks_guess : 1; // a compare-and-swap, or a call that leads to one
    bool is_library : 1;   // it comes from CUB, Thrust or the like

    bool may_park;                    // other lanes of the warp may run before and after it
    bool begins_stretch;              // lanes may be parked at it
    bool ends_path;                   // the next step does not follow it
    bool jumps;                       // to `target`
    bool copies;                      // its one source, unchanged
    uint32_t site;                    // what the checkers remember of an access
    uint32_t entries[COVERAGE_COUNT]; // offsets in the native code
    uint32_t target;
    uint32_t number; // an edge, a comparison, a count or a variant
    int64_t value;   // a displacement or a constant
    union {
        const struct call *call;
        atomic_function *update;
        const void *form; // of a matrix instruction
    };
    const struct ptx_instruction *instruction;
    // The latest of its function that has a line outside the toolkit's headers, or NULL.
    const struct ptx_instruction *blamed;
};

// A function within a program.
struct routine {
    const struct ptx_function *function;
    uint64_t address;
    uint32_t edge;                             // of its entry
    bool checks_guess;                         // some step of it does
    uint32_t entry, end;                       // steps
    uint32_t first_register, end_register;     // those that a recursive call must save
    const struct layout *locals;               // by variable index; only local and parameter variables count
    const struct layout *parameters, *results; // those in registers pass through the frame too
    uint64_t frame_bytes, local_bytes;         // local variables come first, then parameters
};

// The widest group whose threads can order each other's accesses.
enum reach { REACH_THREAD, REACH_WARP, REACH_BLOCK, REACH_GRID };

// The special registers that differ between the threads of a launch, and are filled when a warp starts.
enum index_register {
    INDEX_THREAD_X,
    INDEX_THREAD_Y,
    INDEX_THREAD_Z,
    INDEX_BLOCK_X,
    INDEX_BLOCK_Y,
    INDEX_BLOCK_Z,
    INDEX_REGISTER_COUNT
};

struct program {
    struct arena arena;
    ARRAY(struct step) steps;
    const struct step *end;          // behind them
    ARRAY(struct step) prologue;     // the same for all threads: run once a launch in each register file
    ARRAY(struct routine) routines;  // callees before their callers, so the kernel is last
    ARRAY(uint32_t) unset_registers; // may be read before they are written
    ARRAY(uint8_t) shapes;           // enum shape, by register
    uint32_t index_registers[INDEX_REGISTER_COUNT]; // 0 for one that is never read

    ARRAY(struct layout) shared; // by cell
    uint64_t static_shared_bytes;
    const struct layout *parameters;
    uint64_t parameter_bytes;
    uint64_t callee_frame_bytes; // the largest

    struct native *native;

    uint32_t mark_count; // of the registers that are watched while a wgmma is in flight

    enum reach reach;
    bool syncs_warps, has_calls;
    bool uses_clusters; // if not, each block is taken for a cluster of its own
    bool uses_async_proxy;
    bool signals_copies; // an mbarrier tracks its cp.async
    bool looks_back;     // library code in it polls memory, as a single-pass scan does
    bool is_from_triton;
    bool needs_whole_blocks; // if not, the threads of small blocks are packed together into warps
};

static inline const struct routine *kernel_routine(const struct program *program)
{
    return &program->routines.items[program->routines.count - 1];
}

static inline bool uses_frames(const struct program *program)
{
    return program->has_calls || kernel_routine(program)->frame_bytes;
}
