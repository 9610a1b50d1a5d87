// Calls, frames, the heap, printf and child launches.

__host__ __device__ __noinline__ int descend(int n, int *outer)
{
    int own[3] = {n, n + 1, n + 2};
    if (n < 2)
        return outer[n]++;
    const int first = descend(n - 1, own);
    return first + 2 * descend(n - 2, own + 1) + own[n % 3];
}

__host__ __device__ int recurse_from(int t)
{
    int seeds[2] = {t, 5};
    return descend(t % 8, seeds);
}

__global__ void recurse(int *out)
{
    out[threadIdx.x] = recurse_from(threadIdx.x);
}

LF_TARGET(recursion)
{
    recurse<<<1, 40>>>(expect("out", 40, recurse_from));
}

struct Shape {
    int size;
    __device__ virtual int area() const = 0;
    // With "= default", nvcc 12 leaves the destructors out of the virtual tables.
    __device__ virtual ~Shape()
    {
    }
};

struct Square : Shape {
    __device__ int area() const override
    {
        return size * size;
    }
};

struct Strip : Shape {
    __device__ int area() const override
    {
        return size + (int)blockIdx.x;
    }
};

__global__ void make_shapes(Shape **shapes)
{
    const int t = threadIdx.x;
    shapes[t] = t % 3 ? (Shape *)new Square : new Strip;
    shapes[t]->size = t;
}

__global__ void measure_shapes(Shape **shapes, int *areas)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    areas[i] = shapes[i]->area();
    delete shapes[i];
}

LF_TARGET(virtual_calls)
{
    Shape **shapes = (Shape **)lf_scratch(uint64_t, "shapes", 40);
    make_shapes<<<1, 40>>>(shapes);
    measure_shapes<<<4, 10>>>(shapes, expect("areas", 40, [](int i) { return i % 3 ? i * i : i + i / 10; }));
}

struct Table {
    short entries[10];
};

__constant__ signed char offsets[4] = {-1, 2, -3, 4};

__device__ __noinline__ Table reversed(Table table, int count)
{
    Table result = {};
    for (int i = 0; i < count; i++)
        result.entries[i] = table.entries[count - 1 - i];
    return result;
}

__global__ void look_up(Table table, int *out)
{
    const int t = threadIdx.x;
    out[t] = table.entries[t] * 100 + reversed(table, blockDim.x).entries[t] + offsets[t % 4];
}

LF_TARGET(by_value)
{
    look_up<<<1, 10>>>({{0, -1, -2, -3, -4, -5, -6, -7, -8, -9}}, expect("out", 10, [](int t) {
                           return -100 * t + t - 9 + (t % 4 + 1) * (t % 2 ? 1 : -1);
                       }));
}

__global__ void greet(int *count)
{
    *count = printf("<%s|%5.2f|%-3d|%llx|%c|%%>\n", "text", 1.5f, -7, 1ULL << 40, 'z');
}

LF_TARGET(printing)
{
    greet<<<1, 1>>>(expect("count", 1, [](int) { return 5; }));
}

#ifdef __CUDACC_RDC__
__global__ void scale(int *values, char factor, double offset)
{
    values[threadIdx.x] = values[threadIdx.x] * factor + (int)offset;
}

__global__ void spawn(int *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = i;
    scale<<<1, count, 0, cudaStreamTailLaunch>>>(values, 2, 0);
    scale<<<1, count, 0, cudaStreamFireAndForget>>>(values, 1, 5);
}

LF_TARGET(children)
{
    spawn<<<1, 1>>>(expect("values", 9, [](int i) { return 2 * (i + 5); }), 9);
}
#endif

__device__ __noinline__ int sum_on_stack(int count, int overrun)
{
    volatile int *terms = (int *)alloca(count * sizeof(int));
    int sum = 0;
    for (int i = 0; i < count + overrun; i++)
        terms[i] = i;
    for (int i = 0; i < count; i++)
        sum += terms[i];
    return sum;
}

__global__ void sums_on_stack(int overrun, int *out)
{
    out[threadIdx.x] = sum_on_stack((int)threadIdx.x + 1, overrun) + sum_on_stack(3, 0);
}

LF_TARGET(stack_blocks)
{
    sums_on_stack<<<1, 40>>>(bug(), expect("out", 40, [](int t) { return t * (t + 1) / 2 + 3; }));
}
