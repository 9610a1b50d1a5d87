// As much of the harness API as the acceptance targets use, over bare cudaMalloc and with no checks. A target
// linked with this is the program that a user would hand to compute-sanitizer: PROGRAM NAME=VALUE...
#include "base/text.h"
#include "oracle/data.h"

enum { MAX_BUFFERS = 32 };

static struct buffer {
    char *device, *host;
    size_t bytes;
    const struct scalar *scalar;
    const char *name;
} buffers[MAX_BUFFERS];
static size_t buffer_count;
static void (*target)(void);
static char **settings;

static double setting(const char *name, const char *suffix, double lo, double hi)
{
    char start[VALUE_NAME_SIZE];
    TEXT_SET(start, "%s%s=", name, suffix);
    for (char **word = settings; *word; word++)
        if (text_starts_with(*word, start))
            return strtod(*word + strlen(start), NULL);
    return lo <= 0 && hi >= 0 ? 0 : lo;
}

int64_t lf_int(const char *name, int64_t lo, int64_t hi)
{
    return (int64_t)setting(name, "", lo, hi);
}

int64_t lf_size(const char *name, int64_t lo, int64_t hi) __attribute__((alias("lf_int")));
int64_t lf_pow2(const char *name, int64_t lo, int64_t hi) __attribute__((alias("lf_int")));

double lf_real(const char *name, double lo, double hi)
{
    return setting(name, "", lo, hi);
}

dim3 lf_block(const char *name, int rank __attribute__((unused)))
{
    return (dim3){setting(name, ".x", 1, 1), setting(name, ".y", 1, 1), setting(name, ".z", 1, 1)};
}

dim3 lf_grid_over(const char *name, dim3 block, int64_t nx, int64_t ny, int64_t nz)
{
    return (dim3){(nx + block.x - 1) / block.x + (unsigned)setting(name, ".extra_x", 0, 0),
                  (ny + block.y - 1) / block.y + (unsigned)setting(name, ".extra_y", 0, 0),
                  (nz + block.z - 1) / block.z + (unsigned)setting(name, ".extra_z", 0, 0)};
}

static const struct buffer *buffer_at(const char *device)
{
    // Backwards, since one buffer's end can be the next one's start.
    for (size_t i = buffer_count; i-- > 0;)
        if (device >= buffers[i].device && device <= buffers[i].device + buffers[i].bytes)
            return &buffers[i];
    abort();
}

void *lf_impl_host(const void *p)
{
    const struct buffer *buffer = buffer_at(p);
    return buffer->host + ((const char *)p - buffer->device);
}

void lf_upload(const void *p)
{
    const struct buffer *buffer = buffer_at(p);
    cudaMemcpy(buffer->device, buffer->host, buffer->bytes, cudaMemcpyHostToDevice);
}

void lf_fill(const void *p, long double lo, long double hi)
{
    const struct buffer *buffer = buffer_at(p);
    scalar_narrow_range(buffer->scalar, &lo, &hi);
    const struct recipe recipe = {.lo = lo, .hi = hi, .scalar = buffer->scalar, .name = buffer->name};
    data_fill(&recipe, buffer->host, buffer->bytes / buffer->scalar->bytes);
    lf_upload(p);
}

void *lf_impl_buffer(enum lf_role role, enum lf_scalar scalar, const char *type __attribute__((unused)),
                     size_t element_bytes, const char *name, int64_t count)
{
    const size_t bytes = element_bytes * count;
    void *device = NULL;
    if (buffer_count == MAX_BUFFERS || cudaMalloc(&device, bytes) != cudaSuccess)
        abort();
    const struct buffer *buffer = &buffers[buffer_count];
    buffers[buffer_count++] = (struct buffer){device, malloc(bytes), bytes, scalar_of(scalar), name};
    const bool floating = scalar_is_floating(buffer->scalar);
    if (role == LF_INPUT || role == LF_INOUT)
        lf_fill(device, floating ? -1 : 0, floating ? 1 : 100);
    return device;
}

void lf_tolerance(const void *p, double rel, double abs)
{
    (void)p, (void)rel, (void)abs; // nothing is compared
}

void lf_impl_register(const char *name __attribute__((unused)), void (*function)(void))
{
    target = function;
}

int main(int argc __attribute__((unused)), char **argv)
{
    settings = argv + 1;
    target();
    cudaDeviceSynchronize();
    return 0;
}
