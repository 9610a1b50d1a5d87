// cuFFT's calls that make, change and destroy plans.
#include "intercept/cufft/plans.h"

// What a cufftType says, or the pair of data types that the cufftXt calls take.
struct typing {
    enum transform_kind kind;
    enum ptx_type scalar;
};

static struct typing typed(cufftType type)
{
    const enum ptx_type scalar =
        type == CUFFT_Z2Z || type == CUFFT_D2Z || type == CUFFT_Z2D ? PTX_F64 : PTX_F32;
    if (type == CUFFT_C2C || type == CUFFT_Z2Z)
        return (struct typing){COMPLEX_TO_COMPLEX, scalar};
    if (type == CUFFT_R2C || type == CUFFT_D2Z)
        return (struct typing){REAL_TO_COMPLEX, scalar};
    return (struct typing){type == CUFFT_C2R || type == CUFFT_Z2D ? COMPLEX_TO_REAL : NO_SUCH_KIND, scalar};
}

static struct typing typed_by_data(cudaDataType input, cudaDataType output)
{
    static const struct {
        cudaDataType real, complex;
        enum ptx_type scalar;
    } precisions[] = {{CUDA_R_16F, CUDA_C_16F, PTX_F16},
                      {CUDA_R_16BF, CUDA_C_16BF, PTX_BF16},
                      {CUDA_R_32F, CUDA_C_32F, PTX_F32},
                      {CUDA_R_64F, CUDA_C_64F, PTX_F64}};
    for (size_t i = 0; i < COUNT_OF(precisions); i++) {
        const cudaDataType real = precisions[i].real, complex = precisions[i].complex;
        if (input == complex && (output == complex || output == real))
            return (struct typing){output == real ? COMPLEX_TO_REAL : COMPLEX_TO_COMPLEX,
                                   precisions[i].scalar};
        if (input == real && output == complex)
            return (struct typing){REAL_TO_COMPLEX, precisions[i].scalar};
    }
    return (struct typing){NO_SUCH_KIND, PTX_F32};
}

static struct transform basic(struct typing typing, int rank, int64_t x, int64_t y, int64_t z, int64_t batch)
{
    return (struct transform){
        .kind = typing.kind, .scalar = typing.scalar, .rank = rank, .sizes = {x, y, z}, .batch = batch};
}

// Without both embeddings, cuFFT ignores the strides and distances.
static struct transform embedded(struct transform transform, bool has_embeddings, struct embedding input,
                                 struct embedding output)
{
    if (has_embeddings) {
        transform.is_embedded = true;
        transform.sides[INPUT] = input;
        transform.sides[OUTPUT] = output;
    }
    return transform;
}

// The transform of each family of calls, from the parameters that its members share.
#define AXIS(extents, axis) ((extents) && (axis) < rank ? (extents)[axis] : 0)
#define AXES(extents) AXIS(extents, 0), AXIS(extents, 1), AXIS(extents, 2)
#define MANY(typing)                                                                     \
    embedded(basic(typing, rank, AXES(n), batch), in_embed != NULL && out_embed != NULL, \
             (struct embedding){{AXES(in_embed)}, in_stride, in_distance},               \
             (struct embedding){{AXES(out_embed)}, out_stride, out_distance})

#define PARAMETERS_1d int x, cufftType type, int batch
#define ARGUMENTS_1d x, type, batch
#define TRANSFORM_1d basic(typed(type), 1, x, 0, 0, batch)

#define PARAMETERS_2d int x, int y, cufftType type
#define ARGUMENTS_2d x, y, type
#define TRANSFORM_2d basic(typed(type), 2, x, y, 0, 1)

#define PARAMETERS_3d int x, int y, int z, cufftType type
#define ARGUMENTS_3d x, y, z, type
#define TRANSFORM_3d basic(typed(type), 3, x, y, z, 1)

#define PARAMETERS_OF(integer)                                                                           \
    int rank, integer *n, integer *in_embed, integer in_stride, integer in_distance, integer *out_embed, \
        integer out_stride, integer out_distance, cufftType type, integer batch
#define PARAMETERS_Many PARAMETERS_OF(int)
#define ARGUMENTS_Many \
    rank, n, in_embed, in_stride, in_distance, out_embed, out_stride, out_distance, type, batch
#define TRANSFORM_Many MANY(typed(type))

#define PARAMETERS_Many64 PARAMETERS_OF(long long)
#define ARGUMENTS_Many64 ARGUMENTS_Many
#define TRANSFORM_Many64 TRANSFORM_Many

// Only cuFFT knows how large a work area it needs. One byte is enough to see who shares it.
static size_t stand_in_work_bytes(const struct transform *transform)
{
    return transform_needs_work_area(transform);
}

static cufftResult stand_in_plan(const struct transform *transform, size_t *work_bytes)
{
    if (transform->kind == NO_SUCH_KIND)
        return CUFFT_INVALID_TYPE;
    if (!transform_is_valid(transform))
        return CUFFT_INVALID_SIZE;
    if (work_bytes)
        *work_bytes = stand_in_work_bytes(transform);
    return transform_is_supported(transform) ? CUFFT_SUCCESS : CUFFT_NOT_SUPPORTED;
}

static cufftResult stand_in_create(cufftHandle *handle)
{
    static cufftHandle latest;
    if (!handle)
        return CUFFT_INVALID_VALUE;
    *handle = latest = latest % INT32_MAX + 1;
    return CUFFT_SUCCESS;
}

static cufftResult stand_in_create_plan(cufftHandle *handle, const struct transform *transform)
{
    const cufftResult status = stand_in_plan(transform, NULL);
    return status == CUFFT_SUCCESS ? stand_in_create(handle) : status;
}

static cufftResult stand_in_make_plan(cufftHandle handle, const struct transform *transform,
                                      size_t *work_bytes)
{
    return plan_find(handle) ? stand_in_plan(transform, work_bytes) : CUFFT_INVALID_PLAN;
}

static cufftResult note_made(const char *call, cufftHandle handle, const struct transform *transform,
                             cufftResult status)
{
    struct plan *plan = plan_find(handle);
    if (status == CUFFT_SUCCESS && plan) {
        plan->is_made = true;
        plan->transform = *transform;
        plan->work_bytes = stand_in_work_bytes(transform);
        status = CUFFT_OR(status, cufftGetSize, handle, &plan->work_bytes);
    }
    return plan_status(call, transform, status);
}

static cufftResult note_created(const char *call, const cufftHandle *handle,
                                const struct transform *transform, cufftResult status)
{
    if (status != CUFFT_SUCCESS)
        return plan_status(call, transform, status);
    plan_add(*handle)->is_reusable = true;
    return note_made(call, *handle, transform, status);
}

// Evaluates `body` with `transform` set.
#define WITH_TRANSFORM(value, body)               \
    __extension__({                               \
        const struct transform transform = value; \
        body;                                     \
    })

#define WRAP_PLAN(family)                                                                                   \
    CUFFT_CALL(cufftPlan##family, (cufftHandle * handle, PARAMETERS_##family),                              \
               WITH_TRANSFORM(TRANSFORM_##family,                                                           \
                              handle &&plan_reuse(&transform, handle)                                       \
                                  ? CUFFT_SUCCESS                                                           \
                                  : note_created(call, handle, &transform,                                  \
                                                 CUFFT_OR(stand_in_create_plan(handle, &transform),         \
                                                          cufftPlan##family, handle, ARGUMENTS_##family)))) \
    CUFFT_CALL(cufftEstimate##family, (PARAMETERS_##family, size_t * work_bytes),                           \
               WITH_TRANSFORM(TRANSFORM_##family,                                                           \
                              plan_status(call, &transform,                                                 \
                                          CUFFT_OR(stand_in_plan(&transform, work_bytes),                   \
                                                   cufftEstimate##family, ARGUMENTS_##family, work_bytes))))

// A call that takes a handle and a transform, and gives the size of the work area.
#define WRAP_SIZING(name, conclusion, transform_value, parameters, ...)                                     \
    CUFFT_CALL(name, parameters,                                                                            \
               WITH_TRANSFORM(transform_value,                                                              \
                              conclusion(call, handle, &transform,                                          \
                                         CUFFT_OR(stand_in_make_plan(handle, &transform, work_bytes), name, \
                                                  handle, __VA_ARGS__))))

static cufftResult note_sized(const char *call, cufftHandle handle, const struct transform *transform,
                              cufftResult status)
{
    (void)handle;
    return plan_status(call, transform, status);
}

#define WRAP_MAKE_PLAN(family)                                                                      \
    WRAP_SIZING(cufftMakePlan##family, note_made, TRANSFORM_##family,                               \
                (cufftHandle handle, PARAMETERS_##family, size_t * work_bytes), ARGUMENTS_##family, \
                work_bytes)                                                                         \
    WRAP_SIZING(cufftGetSize##family, note_sized, TRANSFORM_##family,                               \
                (cufftHandle handle, PARAMETERS_##family, size_t * work_bytes), ARGUMENTS_##family, \
                work_bytes)

#define WRAP_XT(name, conclusion)                                                                         \
    WRAP_SIZING(name, conclusion, MANY(typed_by_data(in_type, out_type)),                                 \
                (cufftHandle handle, int rank, long long *n, long long *in_embed, long long in_stride,    \
                 long long in_distance, cudaDataType in_type, long long *out_embed, long long out_stride, \
                 long long out_distance, cudaDataType out_type, long long batch, size_t *work_bytes,      \
                 cudaDataType type),                                                                      \
                rank, n, in_embed, in_stride, in_distance, in_type, out_embed, out_stride, out_distance,  \
                out_type, batch, work_bytes, type)

// clang-format off
WRAP_PLAN(1d) WRAP_PLAN(2d) WRAP_PLAN(3d) WRAP_PLAN(Many)
WRAP_MAKE_PLAN(1d) WRAP_MAKE_PLAN(2d) WRAP_MAKE_PLAN(3d) WRAP_MAKE_PLAN(Many) WRAP_MAKE_PLAN(Many64)
WRAP_XT(cufftXtMakePlanMany, note_made) WRAP_XT(cufftXtGetSizeMany, note_sized)

static cufftResult create(cufftHandle *handle)
// clang-format on
{
    const cufftResult status = CUFFT_OR(stand_in_create(handle), cufftCreate, handle);
    if (status == CUFFT_SUCCESS)
        plan_add(*handle);
    return status;
}

static cufftResult set_stream(struct plan *plan, cudaStream_t stream)
{
    plan->stream = stream;
    return CUFFT_OR(CUFFT_SUCCESS, cufftSetStream, plan->handle, stream);
}

static cufftResult set_work_area(struct plan *plan, void *work_area)
{
    plan->work_area = work_area;
    plan->is_reusable = false;
    return CUFFT_OR(CUFFT_SUCCESS, cufftSetWorkArea, plan->handle, work_area);
}

static cufftResult set_auto_allocation(struct plan *plan, int allocates)
{
    if (!plan->is_made)
        plan->has_no_own_work_area = !allocates;
    return CUFFT_OR(CUFFT_SUCCESS, cufftSetAutoAllocation, plan->handle, allocates);
}

static cufftResult get_size(const struct plan *plan, size_t *work_bytes)
{
    if (work_bytes)
        *work_bytes = plan->work_bytes;
    return CUFFT_OR(work_bytes ? CUFFT_SUCCESS : CUFFT_INVALID_VALUE, cufftGetSize, plan->handle, work_bytes);
}

static cufftResult get_version(int *version)
{
    if (version)
        *version = CUFFT_VERSION;
    return CUFFT_OR(version ? CUFFT_SUCCESS : CUFFT_INVALID_VALUE, cufftGetVersion, version);
}

// A call whose first parameter is `handle`. Its body sees that `plan`.
#define PLAN_CALL(name, parameters, body)                                       \
    CUFFT_CALL(name, parameters, __extension__({                                \
                   struct plan *const plan = plan_find(handle);                 \
                   plan_status(call, NULL, plan ? (body) : CUFFT_INVALID_PLAN); \
               }))

CUFFT_CALL(cufftCreate, (cufftHandle * handle), plan_status(call, NULL, create(handle)))

CUFFT_CALL(cufftGetVersion, (int *version), plan_status(call, NULL, get_version(version)))

PLAN_CALL(cufftDestroy, (cufftHandle handle), plan_destroy(plan))

PLAN_CALL(cufftSetStream, (cufftHandle handle, cudaStream_t stream), set_stream(plan, stream))

PLAN_CALL(cufftSetWorkArea, (cufftHandle handle, void *work_area), set_work_area(plan, work_area))

PLAN_CALL(cufftSetAutoAllocation, (cufftHandle handle, int allocates), set_auto_allocation(plan, allocates))

PLAN_CALL(cufftGetSize, (cufftHandle handle, size_t *work_bytes), get_size(plan, work_bytes))
