// The state and the steps that the files of the instrumenter share.
//
// The usual path of a function goes to one stream, and all that is rare goes to another, which is put behind
// it. Names that the instrumenter adds start with %lf_ or $lf_.
#pragma once

#include "base/memory.h"
#include "ptx/instrument/definitions.h"
#include "ptx/instrument/layout.h"
#include "ptx/instrument/origins.h"
#include "ptx/printer.h"

#include <inttypes.h>

// Something that a fault record names by number: a kernel, an instruction or a variable. The first is
// nothing.
struct subject {
    const struct ptx_function *kernel;
    const struct ptx_instruction *instruction;
    enum access_kind access;
    enum ptx_space space;
    const struct ptx_variable *variable;
};

struct rewritten_function {
    long start, end;                         // of its definition, in the module's text
    const struct ptx_instruction *unchecked; // one of its accesses without a check, or NULL
    bool stands_alone;
};

struct rewritten_module {
    const struct ptx_module *module;
    struct numbering numbering;
    bool is_linked, needs_all_threads;
    char *text;
    char registrar[32]; // empty if it has none
    size_t first_subject, end_subject;
    uint32_t first_variable, end_variable; // in the private memory's list
    long registrar_start;
    struct rewritten_function *functions; // by index
};

struct instrumenter {
    ARRAY(struct subject) subjects;
    ARRAY(struct rewritten_module) modules;
    bool uses_heap;
};

// Text that is being written.
struct stream {
    FILE *file;
    char *text;
    size_t length;
};

// Accesses from one base that are all aligned if the first is.
struct span {
    struct access first;
    const struct ptx_variable *variable; // that they are certainly meant for, or NULL
    int64_t low, bytes;
};

enum { GROUP_ACCESSES = 64, GROUP_SPANS = 16 };

// Those of one group.
struct checks {
    struct access accesses[GROUP_ACCESSES];
    uint8_t span_of[GROUP_ACCESSES];
    struct span spans[GROUP_SPANS];
    size_t access_count, span_count;
};

enum { MAX_ROOTS = 12 };

// Of one function.
struct rewriter {
    struct instrumenter *instrumenter;
    const struct ptx_function *function;
    struct numbering numbering;
    FILE *hot, *cold;
    // A warpgroup, or a barrier for a given number of threads, would wait for ever for one that has exited,
    // and a cluster needs the shared memory of all its blocks. So where there is one, a thread only skips a
    // bad access.
    bool keeps_going;
    bool is_quiet; // the body gives no feedback, and has no delays
    uint32_t label_count;

    struct origin *origins;
    struct definition *definitions;
    bool *is_label, *is_in_loop;    // by instruction
    uint32_t *read_in, *written_in; // by register: the latest group in which an instruction that stays did so
    uint32_t group_count;
    ARRAY(struct span) passed; // checked since the latest label

    // What the body turned out to need from the prologue.
    struct origin roots[MAX_ROOTS]; // pointer arguments, whose slots are looked up once
    size_t root_count;
    ARRAY(struct listed_access) listed;
    size_t most_doubts;
    bool needs_frame, counts_turns;
    const struct ptx_instruction *unchecked;
};

// instrumenter.c
// NULL if the module has not been rewritten.
const struct rewritten_module *find_rewritten(const struct instrumenter *instrumenter,
                                              const struct ptx_module *module);

// parts.c
void find_lone_kernels(struct rewritten_module *rewritten);
// All that comes before the definitions of the included functions; NULL includes all.
void emit_opening(FILE *out, const struct ptx_module *module, const bool *included, bool only_shared);

// rewriter.c
void stream_open(struct stream *stream);
// Hands over the text.
char *stream_close(struct stream *stream);
// Writes one line.
__attribute__((format(printf, 2, 3))) void emit(FILE *out, const char *format, ...);
// Writes "START operand;".
void emit_with_operand(FILE *out, const char *start, const struct ptx_operand *operand);
// The instruction's guard with its "@", or else nothing. It stays valid to the end of the enclosing block.
#define GUARD(instruction, inverted) guard_text(instruction, inverted, &(struct ptx_printed_name){0})
const char *guard_text(const struct ptx_instruction *instruction, bool inverted,
                       struct ptx_printed_name *room);
uint32_t add_subject(struct instrumenter *instrumenter, struct subject subject);
// Threads in which %lf_bad is true leave the usual path for what is written to the cold stream next. They
// rejoin it at end_detour, if there is one.
uint32_t begin_detour(struct rewriter *rewriter);
void end_detour(struct rewriter *rewriter, uint32_t label);
// Sets %lf_wide to the address at a 32-bit offset into the control block.
void emit_control_address(FILE *out, const char *offset);
// Sets `index` to the position that "tid" or "ctaid" stands for, and `count` to the number of positions.
void emit_linear(FILE *out, const char *special, const char *index, const char *count);
// Says in the cold stream where the next fault, if any, has happened.
void emit_site(struct rewriter *rewriter, struct subject site);
// Records a fault whose limit is in %lf_size, unless the run has one. The thread goes on.
void emit_record(FILE *out, enum fault_kind kind);
// Sets %lf_test if the run has a fault.
void emit_look_for_fault(FILE *out);
// Records what the exact check of an access has found.
void emit_bad_access(FILE *out, const char *guard);
// The ends that all faults of a function share. As they never return, they cost the usual path no registers.
void emit_fault_exits(FILE *out);
// Ends the thread with a fault that is not about memory. The last two are operands.
void emit_fault(struct rewriter *rewriter, const struct ptx_instruction *instruction, enum fault_kind kind,
                const char *value, const char *limit);

// barriers.c
bool is_block_barrier(const struct ptx_instruction *instruction);
bool needs_all_threads(const struct ptx_module *module);
void rewrite_barrier(struct rewriter *rewriter, const struct ptx_instruction *barrier);
bool uses_mbarrier(const struct ptx_instruction *instruction);
bool is_mbarrier_wait(const struct ptx_instruction *instruction);
void rewrite_mbarrier_wait(struct rewriter *rewriter, const struct ptx_instruction *wait);
// Follows the wait, where threads keep going.
void end_hopeless_wait(struct rewriter *rewriter, const struct ptx_instruction *wait);

// functions.c
// Returns an access that is left unchecked, or NULL.
const struct ptx_instruction *rewrite_function(struct instrumenter *instrumenter,
                                               const struct rewritten_module *module,
                                               const struct ptx_function *function, FILE *out);
// Writes the instruction with all that it needs, except for the checks of its accesses.
void rewrite_instruction(struct rewriter *rewriter, const struct ptx_instruction *instruction);

// groups.c
// What follows it may not run, or has to wait for other threads.
bool ends_group(const struct ptx_instruction *instruction);
// It has no effect but its result, which follows from its operands.
bool is_address_arithmetic(const struct ptx_instruction *instruction);
// Rewrites instructions from `first` on, with their accesses checked. Returns the index of the next one.
size_t rewrite_group(struct rewriter *rewriter, size_t first);

// bounds.c
// Leaves out those that are known to be good.
size_t accesses_to_check(struct rewriter *rewriter, const struct ptx_instruction *instruction,
                         struct access accesses[MAX_ACCESSES]);
struct span span_of(const struct rewriter *rewriter, const struct access *access);
// False if the access needs a span of its own.
bool extend_span(struct span *span, const struct access *access);
void add_check(const struct rewriter *rewriter, struct checks *checks, const struct access *access);
// Where threads keep going, %lf_failed then has a bit for each bad access.
void emit_checks(struct rewriter *rewriter, const struct checks *checks);
// Tests the span as if it began at %lf_address. Sets %lf_outside, and %lf_low to the bits that misalign it.
void test_at_address(struct rewriter *rewriter, const struct span *span);
// All addresses with one upper half are tested against the same object.
bool has_one_object(const struct span *span);
// Sets %lf_address, with `offset` in place of the access's own.
void emit_address(FILE *out, const struct access *access, int64_t offset);
// Sets %lf_start to the span's variable, in the terms of the span's own space.
void emit_start(FILE *out, const struct span *span);
void look_up_roots(const struct rewriter *rewriter, FILE *out);

// doubts.c
// In the threads in which %lf_bad is true.
void settle_doubts(struct rewriter *rewriter, const struct checks *checks);
// Goes before the function.
void emit_access_list(const struct rewriter *rewriter, FILE *out);
void prepare_doubts(const struct rewriter *rewriter, FILE *out);

// loops.c
// Goes in front of the label at `first`. If a loop that can be checked at once starts there, threads that
// pass that check run a copy of it instead.
void prove_loop(struct rewriter *rewriter, size_t first);

// objects.c
typedef ARRAY(const struct ptx_variable *) variable_list;

// Adds the variables in `space` that the function names, unless the list has them.
void list_named_variables(const struct ptx_function *function, enum ptx_space space, variable_list *list);
// Where the address of the variable points: a function's parameter is copied to the stack when it is taken.
enum ptx_space space_of_address(const struct ptx_variable *variable);
bool is_dynamic_shared(const struct ptx_variable *variable);
// Both set a 64-bit register.
void emit_generic_address(FILE *out, const char *to, const struct ptx_variable *variable);
void emit_size(FILE *out, const char *to, const struct ptx_variable *variable);
// Poisons the function's fresh memory, and sets %lf_frame.
void prepare_objects(const struct rewriter *rewriter, FILE *out);
// Also gives the module's variables their places in the private memory's list.
void emit_registrar(struct instrumenter *instrumenter, struct rewritten_module *rewritten, FILE *out);

// probes.c
// Sets %lf_word to the distance of the block from the nearer end of the grid, along x.
void emit_distance_from_ends(FILE *out);
void prepare_probes(struct rewriter *rewriter);
void record_edge(struct rewriter *rewriter, uint32_t edge);
void record_branch(struct rewriter *rewriter, const struct ptx_instruction *branch);
// Each comparison has two registers, in which its operands wait to be recorded.
void declare_operands(const struct ptx_function *function, FILE *out);
void keep_operands(struct rewriter *rewriter, const struct ptx_instruction *comparison);
void record_kept_operands(struct rewriter *rewriter, const struct ptx_instruction *comparison);
// `count` is an operand of 32 bits.
void count_turns(struct rewriter *rewriter, const struct ptx_instruction *instruction, const char *count);
void delay(struct rewriter *rewriter);
// The limit of the built-in index that the instruction reads, such as "%ntid.x"; NULL if it reads none.
const char *index_limit(const struct ptx_instruction *instruction);
void rewrite_index_read(struct rewriter *rewriter, const struct ptx_instruction *read);

// calls.c
// The driver or the device runtime provides it.
bool is_system_function(const struct ptx_function *function);
bool takes_frame(const struct ptx_function *function);
// A copy with the caller's frame as one more parameter, if it takes one.
struct ptx_function with_frame_parameter(struct arena *arena, const struct ptx_function *function);
void rewrite_call(struct rewriter *rewriter, const struct ptx_instruction *call);

// runtime.c
// The name of what is called in place of a system function, with `who` as one more argument; or NULL.
const char *runtime_wrapper(const struct ptx_function *function);
// The instruction yields addresses that the checks cannot know.
bool makes_unknown_addresses(const struct ptx_instruction *instruction);
void emit_runtime(const struct ptx_module *module, FILE *out);
