// cuBLAS and cuSPARSE, against references written from their manuals.
#include <complex>
#include <cublas_v2.h>
#include <cuda_fp16.h>
#define DISABLE_CUSPARSE_DEPRECATED
#include <cusparse.h>
#include <lanefuzz.h>
#include <vector>

#define CHECK(call) lf_check((call) == 0, "%s fails", #call)

typedef std::complex<double> Complex;

enum { M = 5, N = 4, K = 3, LD = 7, ROOM = LD * LD };

static const float HALF = 0.5F, TWO = 2, ONE = 1, ZERO = 0;

static cublasHandle_t blas()
{
    static cublasHandle_t handle;
    if (!handle)
        CHECK(cublasCreate(&handle));
    CHECK(cublasSetStream(handle, nullptr));
    CHECK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
    return handle;
}

static float *input(const char *name, int count)
{
    float *values = lf_input(float, name, count);
    lf_fill(values, -1, 1);
    return values;
}

static float *inout(const char *name, int count)
{
    float *values = lf_inout(float, name, count);
    lf_fill(values, -1, 1);
    return values;
}

template <class T> static T *upload(const std::vector<T> &values)
{
    T *copy;
    cudaMalloc(&copy, values.size() * sizeof(T));
    cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}

template <class T> static void expect(const char *what, const T *on_device, const std::vector<T> &wanted)
{
    std::vector<T> got(wanted.size());
    CHECK(cublasGetVector(got.size(), sizeof(T), on_device, 1, got.data(), 1));
    for (size_t i = 0; i < got.size(); i++)
        lf_check(std::abs(got[i] - wanted[i]) < 1e-4, "element %zu of %s is wrong", i, what);
}

// verdict: pass
LF_TARGET(blas_vectors)
{
    const std::vector<float> values = {1, -7, 3, 7, -2, 0.5};
    float *x = upload(values), *y = upload(values), result;
    int index;
    CHECK(cublasSdot(blas(), 3, x, 2, y, -1, &result));
    lf_check(result == 1 * 3 + 3 * -7 + -2 * 1, "the dot product is %g", result);
    CHECK(cublasSnrm2(blas(), 2, x + 2, 2, &result));
    lf_check(fabs(result - sqrt(13)) < 1e-5, "the norm is %g", result);
    CHECK(cublasSasum(blas(), 6, x, 1, &result));
    lf_check(result == 20.5, "the sum is %g", result);
    CHECK(cublasIsamax(blas(), 6, x, 1, &index));
    lf_check(index == 2, "the largest is at %d", index);
    CHECK(cublasIsamin(blas(), 6, x, 1, &index));
    lf_check(index == 6, "the least is at %d", index);
    CHECK(cublasSaxpy(blas(), 3, &TWO, x, 1, y, -2));
    CHECK(cublasSscal(blas(), 2, &HALF, y, 5));
    expect<float>("y", y, {3.5, -7, -11, 7, 0, 0.25});
    CHECK(cublasSswap(blas(), 2, x, 1, y + 4, 1));
    CHECK(cublasScopy(blas(), 2, x, 1, x + 4, -1));
    expect<float>("x", x, {0, 0.25, 3, 7, 0.25, 0});
    expect<float>("y", y, {3.5, -7, -11, 7, 1, -7});

    cuComplex product, *z = (cuComplex *)upload<float>({1, 2, 3, 4});
    CHECK(cublasCdotc(blas(), 1, z, 1, z + 1, 1, &product));
    lf_check(product.x == 11 && product.y == -2, "the conjugate product is %g, %g", product.x, product.y);
    CHECK(cublasCsscal(blas(), 2, &TWO, z, 1));
    CHECK(cublasScasum(blas(), 2, z, 1, &result));
    lf_check(result == 20, "the complex sum is %g", result);
}

template <class T> static T at(const T *matrix, int operation, int row, int column)
{
    if (operation == CUBLAS_OP_N)
        return matrix[column * LD + row];
    return matrix[row * LD + column];
}

static void multiply(int a_operation, int b_operation, int m, int n, int k, const float *a, const float *b,
                     float beta, float *c)
{
    for (int column = 0; column < n; column++)
        for (int row = 0; row < m; row++) {
            double sum = 0;
            for (int i = 0; i < k; i++)
                sum += (double)at(a, a_operation, row, i) * at(b, b_operation, i, column);
            c[column * LD + row] = 2 * sum + beta * c[column * LD + row];
        }
}

// verdict: pass
LF_TARGET(blas_products)
{
    float *a = input("a", 2 * ROOM), *b = input("b", 2 * ROOM), *c = inout("c", 11 * ROOM);
    for (int i = 0; i < 4; i++)
        CHECK(cublasSgemm(blas(), cublasOperation_t(i / 2), cublasOperation_t(i % 2), M, N, K, &TWO, a, LD, b,
                          LD, &HALF, c + i * ROOM, LD));
    CHECK(cublasSgemmStridedBatched(blas(), CUBLAS_OP_T, CUBLAS_OP_N, M, N, K, &TWO, a, LD, 0, b, LD, ROOM,
                                    &HALF, c + 4 * ROOM, LD, ROOM, 2));
    float **pointers = upload<float *>({a + ROOM, a, b, b + ROOM, c + 7 * ROOM, c + 6 * ROOM});
    CHECK(cublasGemmBatchedEx(blas(), CUBLAS_OP_N, CUBLAS_OP_N, M, N, K, &TWO, (void **)pointers, CUDA_R_32F,
                              LD, (void **)pointers + 2, CUDA_R_32F, LD, &ZERO, (void **)pointers + 4,
                              CUDA_R_32F, LD, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    CHECK(cublasSgemv(blas(), CUBLAS_OP_T, K, M, &TWO, a, LD, b, LD, &HALF, c + 8 * ROOM, 1));
    CHECK(cublasSger(blas(), M, N, &TWO, a, 1, b, LD, c + 9 * ROOM, LD));
    CHECK(cublasSgeam(blas(), CUBLAS_OP_T, CUBLAS_OP_N, M, N, &TWO, a, LD, &ZERO, nullptr, LD, c + 10 * ROOM,
                      LD));
    cudaFree(pointers);

    a = lf_host(a), b = lf_host(b), c = lf_host(c);
    for (int i = 0; i < 4; i++)
        multiply(i / 2, i % 2, M, N, K, a, b, HALF, c + i * ROOM);
    for (int i = 0; i < 2; i++) {
        multiply(CUBLAS_OP_T, CUBLAS_OP_N, M, N, K, a, b + i * ROOM, HALF, c + (4 + i) * ROOM);
        multiply(CUBLAS_OP_N, CUBLAS_OP_N, M, N, K, a + (1 - i) * ROOM, b + i * ROOM, 0, c + (7 - i) * ROOM);
    }
    multiply(CUBLAS_OP_T, CUBLAS_OP_T, M, 1, K, a, b, HALF, c + 8 * ROOM);
    multiply(CUBLAS_OP_N, CUBLAS_OP_N, M, N, 1, a, b, 1, c + 9 * ROOM);
    for (int i = 0; i < M * N; i++)
        c[10 * ROOM + i / M * LD + i % M] = 2 * at(a, CUBLAS_OP_T, i % M, i / M);
}

// What lies in the other triangle must be neither read nor written.
// verdict: pass
LF_TARGET(blas_triangles_and_types)
{
    const float *lower = upload<float>({2, 1, NAN, 4});
    float *b = upload<float>({2, 9, 4, 6}), *c = upload<float>({1, 77, 1, 1});
    CHECK(cublasStrsm(blas(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, 2,
                      2, &ONE, lower, 2, b, 2));
    CHECK(cublasStrsv(blas(), CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, CUBLAS_DIAG_UNIT, 2, lower, 2, b, 1));
    expect<float>("the solution", b, {-1, 2, 2, 1});
    CHECK(cublasSsyrk(blas(), CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, 2, 1, &ONE, b, 2, &ONE, c, 2));
    expect<float>("the update", c, {2, 77, -1, 5});
    CHECK(cublasSsymm(blas(), CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, 2, 2, &ONE, lower, 2, b, 2, &ZERO, c,
                      2));
    expect<float>("the symmetric product", c, {0, 5, 7, 6});
    CHECK(cublasSdgmm(blas(), CUBLAS_SIDE_RIGHT, 2, 2, c, 2, b, 1, c, 2));
    expect<float>("the scaled columns", c, {0, -5, 14, 12});
    int *pivots = upload<int>({0, 0, 9});
    CHECK(cublasSgetrfBatched(blas(), 2, upload<float *>({b}), 2, pivots, pivots + 2, 1));
    expect<float>("the factors", b, {2, -0.5, 1, 2.5});
    expect<int>("the pivots", pivots, {2, 2, 0});

    const Complex i(0, 1), none;
    Complex *z = upload<Complex>({{1, 2}, {3, 4}, {NAN, NAN}});
    const auto cast = [](const Complex *number) { return (cuDoubleComplex *)number; };
    CHECK(cublasZgemm(blas(), CUBLAS_OP_C, CUBLAS_OP_N, 1, 1, 1, cast(&i), cast(z), 1, cast(z + 1), 1,
                      cast(&none), cast(z + 2), 1));
    expect<Complex>("the complex product", z + 2, {{2, 11}});
    const __half *halves = upload<__half>({0.5F, 3.0F});
    CHECK(cublasGemmEx(blas(), CUBLAS_OP_T, CUBLAS_OP_N, 1, 1, 2, &TWO, halves, CUDA_R_16F, 2, halves,
                       CUDA_R_16F, 2, &ZERO, c, CUDA_R_32F, 1, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    expect<float>("the mixed product", c, {18.5});
}

__global__ void negate(float *values)
{
    values[threadIdx.x] = -values[threadIdx.x];
}

// verdict: pass
LF_TARGET(blas_in_a_graph)
{
    float *x = upload<float>({1, 2}), *factor = upload<float>({0});
    cublasHandle_t handle = blas();
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamCreate(&stream);
    CHECK(cublasSetStream(handle, stream));
    CHECK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cublasSdot(handle, 2, x, 1, x, 1, factor));
    negate<<<1, 1, 0, stream>>>(factor);
    CHECK(cublasSscal(handle, 2, factor, x, 1));
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&ready, graph, 0));
    for (int i = 0; i < 2; i++)
        CHECK(cudaGraphLaunch(ready, stream));
    expect<float>("x", x, {625, 1250});
}

static void square_product(const float *alpha, float *a, int step, float *c)
{
    cublasSgemm(blas(), CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, alpha, a, step, a, step, &ZERO, c, N);
}

// verdict: out-of-bounds read of 76 bytes at index 0, 12 of them past the end of "a".*function=cublasSgemm file=[^ ]*calls.cu
LF_TARGET(long_leading_dimension)
{
    square_product(&ONE, input("a", N * N), N + 1, lf_scratch(float, "c", N *N));
}

// verdict: launch-error the leading dimension of its A is 3, and must be at least 4
LF_TARGET(only_cpu_short_leading_dimension)
{
    square_product(&ONE, input("a", N * N), N - 1, lf_scratch(float, "c", N *N));
}

// verdict: launch-error its alpha lies in device memory
LF_TARGET(only_cpu_wrong_pointer_mode)
{
    float *a = input("a", N * N);
    square_product(a, a, N, lf_scratch(float, "c", N *N));
}

// verdict: race writes its C over its A
LF_TARGET(only_cpu_product_in_place)
{
    float *a = inout("a", N * N);
    square_product(&ONE, a, N, a);
}

// verdict: out-of-bounds past the end of "c"
LF_TARGET(last_of_a_batch_is_short)
{
    float *a = input("a", N * N), *c = lf_scratch(float, "c", 2 * N * N - 1),
          **pointers = upload<float *>({a, a, c, c + N * N});
    cublasSgemmBatched(blas(), CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &ONE, pointers, N, pointers, N, &ZERO,
                       pointers + 2, N, 2);
}

// verdict: race unordered with a kernel
LF_TARGET(only_cpu_handle_on_another_stream)
{
    float *x = inout("x", N);
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    negate<<<1, N, 0, stream>>>(x);
    cublasSscal(blas(), N, &TWO, x, 1);
}

// Of the matrix [4 1 0; 2 5 3].
struct Sparse {
    cusparseHandle_t handle;
    cusparseSpMatDescr_t matrix;
    float *values = upload<float>({4, 1, 2, 5, 3});

    explicit Sparse(int last_column = 2, int entries = 5)
    {
        CHECK(cusparseCreate(&handle));
        CHECK(cusparseCreateCsr(&matrix, 2, 3, entries, upload<int>({0, 2, 5}),
                                upload<int>({0, 1, 0, 1, last_column}), values, CUSPARSE_INDEX_32I,
                                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    }
    static cusparseDnVecDescr_t vector(float *values, int size)
    {
        cusparseDnVecDescr_t descriptor;
        CHECK(cusparseCreateDnVec(&descriptor, size, values, CUDA_R_32F));
        return descriptor;
    }
    float *times(cusparseOperation_t operation, const std::vector<float> &factor, int size) const
    {
        float *result = upload(std::vector<float>(size, 1));
        cusparseDnVecDescr_t x = vector(upload(factor), factor.size()), y = vector(result, size);
        size_t bytes = 0;
        cusparseSpMV_bufferSize(handle, operation, &TWO, matrix, x, &ONE, y, CUDA_R_32F,
                                CUSPARSE_SPMV_ALG_DEFAULT, &bytes);
        cusparseSpMV(handle, operation, &TWO, matrix, x, &ONE, y, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT,
                     upload(std::vector<char>(bytes)));
        return result;
    }
};

// verdict: pass
LF_TARGET(sparse_products)
{
    Sparse sparse;
    expect<float>("the product", sparse.times(CUSPARSE_OPERATION_NON_TRANSPOSE, {1, 2, 3}, 2), {13, 43});
    expect<float>("the transposed product", sparse.times(CUSPARSE_OPERATION_TRANSPOSE, {1, 2}, 3),
                  {17, 23, 13});

    float *result = upload<float>({NAN, NAN, NAN, NAN});
    cusparseDnMatDescr_t b, c;
    CHECK(
        cusparseCreateDnMat(&b, 3, 2, 2, upload<float>({1, 0, 2, 0, 3, 1}), CUDA_R_32F, CUSPARSE_ORDER_ROW));
    CHECK(cusparseCreateDnMat(&c, 2, 2, 2, result, CUDA_R_32F, CUSPARSE_ORDER_ROW));
    size_t bytes = 0;
    const cusparseOperation_t none = CUSPARSE_OPERATION_NON_TRANSPOSE;
    CHECK(cusparseSpMM_bufferSize(sparse.handle, none, none, &ONE, sparse.matrix, b, &ZERO, c, CUDA_R_32F,
                                  CUSPARSE_SPMM_ALG_DEFAULT, &bytes));
    CHECK(cusparseSpMM(sparse.handle, none, none, &ONE, sparse.matrix, b, &ZERO, c, CUDA_R_32F,
                       CUSPARSE_SPMM_ALG_DEFAULT, upload(std::vector<char>(bytes))));
    expect<float>("the matrix", result, {6, 0, 21, 3});

    CHECK(cusparseCreateCoo(&sparse.matrix, 2, 3, 5, upload<int64_t>({1, 1, 2, 2, 2}),
                            upload<int64_t>({1, 2, 1, 2, 3}), sparse.values, CUSPARSE_INDEX_64I,
                            CUSPARSE_INDEX_BASE_ONE, CUDA_R_32F));
    expect<float>("the product by coordinates", sparse.times(none, {1, 2, 3}, 2), {13, 43});
    CHECK(cusparseCreateCsc(&sparse.matrix, 3, 2, 5, upload<int>({0, 2, 5}), upload<int>({0, 1, 0, 1, 2}),
                            sparse.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                            CUDA_R_32F));
    expect<float>("the product by columns", sparse.times(none, {1, 2}, 3), {17, 23, 13});
}

// Of [4 1; 2 5], whose incomplete factors are complete.
// verdict: pass
LF_TARGET(sparse_factors)
{
    Sparse sparse;
    int *offsets = upload<int>({0, 2, 4}), *columns = upload<int>({0, 1, 0, 1}), size = 0;
    cusparseMatDescr_t old;
    csrilu02Info_t info;
    CHECK(cusparseCreateMatDescr(&old));
    CHECK(cusparseCreateCsrilu02Info(&info));
    CHECK(
        cusparseScsrilu02_bufferSize(sparse.handle, 2, 4, old, sparse.values, offsets, columns, info, &size));
    char *buffer = upload(std::vector<char>(size));
    CHECK(cusparseScsrilu02_analysis(sparse.handle, 2, 4, old, sparse.values, offsets, columns, info,
                                     CUSPARSE_SOLVE_POLICY_USE_LEVEL, buffer));
    CHECK(cusparseScsrilu02(sparse.handle, 2, 4, old, sparse.values, offsets, columns, info,
                            CUSPARSE_SOLVE_POLICY_USE_LEVEL, buffer));
    expect<float>("the factors", sparse.values, {4, 1, 0.5, 4.5});

    float *values = upload<float>({6, 12});
    for (cusparseFillMode_t fill : {CUSPARSE_FILL_MODE_LOWER, CUSPARSE_FILL_MODE_UPPER}) {
        cusparseDiagType_t diagonal =
            fill == CUSPARSE_FILL_MODE_LOWER ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
        CHECK(cusparseCreateCsr(&sparse.matrix, 2, 2, 4, offsets, columns, sparse.values, CUSPARSE_INDEX_32I,
                                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
        CHECK(cusparseSpMatSetAttribute(sparse.matrix, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill));
        CHECK(cusparseSpMatSetAttribute(sparse.matrix, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
        cusparseDnVecDescr_t x = Sparse::vector(values, 2),
                             y = Sparse::vector(values = upload<float>({0, 0}), 2);
        cusparseSpSVDescr_t analysis;
        size_t bytes = 0;
        CHECK(cusparseSpSV_createDescr(&analysis));
#define SOLVE                                                                               \
    sparse.handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &ONE, sparse.matrix, x, y, CUDA_R_32F, \
        CUSPARSE_SPSV_ALG_DEFAULT, analysis
        CHECK(cusparseSpSV_bufferSize(SOLVE, &bytes));
        CHECK(cusparseSpSV_analysis(SOLVE, upload(std::vector<char>(bytes))));
        CHECK(cusparseSpSV_solve(SOLVE));
    }
    expect<float>("the solution", values, {1, 2});
}

// verdict: out-of-bounds read of 24 bytes at byte 0, 4 of them past the end .*function=cusparseSpMV
LF_TARGET(too_many_entries)
{
    Sparse(2, 6).times(CUSPARSE_OPERATION_NON_TRANSPOSE, {1, 2, 3}, 2);
}

// verdict: out-of-bounds its array of column indices holds 3 at index 4, and must hold 0 to 2
LF_TARGET(only_cpu_column_outside)
{
    Sparse(3).times(CUSPARSE_OPERATION_NON_TRANSPOSE, {1, 2, 3}, 2);
}

// verdict: launch-error the sizes do not fit: A is 2 x 3, X is 2 x 1
LF_TARGET(only_cpu_short_vector)
{
    Sparse().times(CUSPARSE_OPERATION_NON_TRANSPOSE, {1, 2}, 2);
}
