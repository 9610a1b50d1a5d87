// What lib/lanefuzz/python.so offers to the package in fuzz/python/, which calls it through ctypes.
#pragma once

#include "case/input.h"
#include "include/lanefuzz.h"

// ---- The process ----

struct python_line {
    const char *function, *file;
    uint32_t line;
};

struct python_hooks {
    // Imports the file and registers its targets, once the device has started. Returns NULL, or why it could
    // not.
    const char *(*load)(void);
    void (*call_target)(const char *name, cudaStream_t stream); // as lf_stream gives it
    // The innermost line of the user's own code, which lasts for good; NULL if there is none.
    const struct python_line *(*current_line)(void);
};

// From now on, the CUDA calls of each library that is loaded come here. So do those made through ctypes,
// which is loaded already, and by which CuPy and Numba reach the driver. `in_ctypes` is any address in its
// code.
LF_API void lf_python_redirect_libraries(const void *in_ctypes);
LF_API void lf_python_register(const char *name);
// `words` are the python-target, the file, and then the arguments of a built target, which it
// becomes. With a `failure`, it only tells lanefuzz of that.
LF_API _Noreturn void lf_python_main(const struct python_hooks *hooks, int count, char **words,
                                     const char *failure);

// ---- A run ----
// Any of these may end the run. It then sets lf_python_must_return and returns 0, as do all later ones.

extern LF_API bool lf_python_must_return;

// `draw` is lf_int, lf_size or lf_pow2.
LF_API int64_t lf_python_draw(int64_t (*draw)(const char *name, int64_t lo, int64_t hi), const char *name,
                              int64_t lo, int64_t hi);
LF_API int64_t lf_python_multiple(const char *name, int64_t lo, int64_t hi, int64_t step);
LF_API double lf_python_real(const char *name, double lo, double hi);
LF_API size_t lf_python_choose(const char *name, const char *const *names, size_t count);
// The items of a list with commas, as a set.
LF_API unsigned lf_python_items(const char *list);
LF_API void lf_python_accept(unsigned items);

LF_API void lf_python_pass(void);
// `kind` is the name of a finding's kind, or "discard", "unsupported" or "error". `subject` tells apart
// failures on one line.
LF_API void lf_python_stop(const char *kind, const char *headline, const char *notes, const char *subject,
                           const struct python_line *line);
// These three go around the two sides of a comparison. The last is called however those have ended.
LF_API void lf_python_begin_kernel(cudaStream_t stream);
// Ends the run if the device has failed, or if the reference is not wanted. Returns whether that is to run in
// float64 too. If it could but does not, an input that misses is run again.
LF_API bool lf_python_begin_reference(bool could_be_precise);
LF_API void lf_python_end_sides(void);
// As in struct perturbation.
LF_API bool lf_python_moves_saved_tensors(void);
// Moves other numbers as this run moves its inputs. Each `name` gets noise of its own.
LF_API void lf_python_perturb_as_input(enum lf_scalar id, void *data, size_t count, const char *name);
// What goes on between two calls is no hang. If it `is_compiling`, it is not the input's cost either.
LF_API void lf_python_pause(bool is_paused, bool is_compiling);

// ---- Tensors ----

// All but its sizes, so that one serves many runs.
struct python_tensor {
    const char *name, *type; // the second lasts for good
    enum lf_scalar scalar;
    size_t element_bytes, rank;

    // Of an input.
    bool is_inout;
    unsigned suiting, accepted; // as in struct tensor_rules
    const long double *range;   // NULL for the default data
    enum strides strides;       // set to those that it is to have, for which its storage is large enough
};

LF_API void *lf_python_tensor(struct python_tensor *tensor, const int64_t *sizes);
LF_API void *lf_python_indices(const struct python_tensor *tensor, const int64_t *sizes, int64_t lo,
                               int64_t hi, unsigned order);
// The target itself has changed this storage. If it is an input's, the kernel is held to what it holds now.
LF_API void lf_python_keep_change(const void *storage, cudaStream_t stream);
// The same for all inputs, if the GPU has done any work since the first was made. PyTorch does not count a
// change through `.data`, or by another library. It does nothing after the run's first call.
LF_API void lf_python_keep_unseen_changes(cudaStream_t stream);
// The host's copy of what an input's storage was given, or was last changed to by the target.
LF_API const void *lf_python_contents(const void *storage);
// Has the run compare contiguous device memory with the host's. Unless the tolerance `is_given`, `abs` is
// added to the default one.
LF_API void lf_python_compare(const struct python_tensor *tensor, const int64_t *sizes, const void *got,
                              cudaStream_t stream, const void *want, bool is_given, double rel, double abs);

// For an operator that runs on the CPU: as device_access_from_host.
LF_API void *lf_python_access(const char *call, cudaStream_t stream, bool is_write, const void *start,
                              size_t bytes, bool has_gaps);
LF_API void lf_python_wait(cudaStream_t stream);
// Warns that the code under test has used such an operator.
LF_API void lf_python_note_stand_in(void);
// Only if this run does may the next three be called.
LF_API bool lf_python_measures_rounding(void);
// These go around the operator. The second returns whether it counts as having rounded anything.
LF_API void lf_python_begin_operator(bool is_perturbed);
LF_API bool lf_python_end_operator(bool may_round_unseen);
// `position` is the operand's among those of its operator, and `coarsest` the type to which that may round
// it.
LF_API void lf_python_perturb_operand(enum lf_scalar id, void *data, size_t count, unsigned position,
                                      enum lf_scalar coarsest);

// PyTorch's pluggable allocator.
LF_API void *lf_python_allocate(size_t bytes, int device, cudaStream_t stream);
LF_API void lf_python_free(void *pointer, size_t bytes, int device, cudaStream_t stream);
// As Tensor.record_stream: the allocation is freed only once all streams are done.
LF_API void lf_python_share(void *pointer);
