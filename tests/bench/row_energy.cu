// A whole program that knows nothing of lanefuzz: the energy of each row, with an allocation for every row.
// Its kernel loads four floats at a time and forgets the tail, unless FIXED is defined.
#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void row_energy(float *const *rows, int cols, float *energy)
{
    const float *row = rows[blockIdx.x];
    float sum = 0;
    for (int c = 4 * threadIdx.x; c < cols; c += 4 * blockDim.x) {
#ifdef FIXED
        for (int k = c; k < min(c + 4, cols); k++)
            sum += row[k] * row[k];
#else
        float4 v = *(const float4 *)(row + c);
        sum += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
#endif
    }
    atomicAdd(&energy[blockIdx.x], sum);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return fprintf(stderr, "usage: row_energy ROWS COLS\n"), 64;
    int count = atoi(argv[1]), cols = atoi(argv[2]);
    std::vector<float> ones(cols, 1), result(count);
    std::vector<float *> rows(count);
    for (float *&row : rows) {
        cudaMalloc(&row, cols * sizeof(float));
        cudaMemcpy(row, ones.data(), cols * sizeof(float), cudaMemcpyHostToDevice);
    }
    float **table, *energy;
    cudaMalloc(&table, count * sizeof(float *));
    cudaMalloc(&energy, count * sizeof(float));
    cudaMemcpy(table, rows.data(), count * sizeof(float *), cudaMemcpyHostToDevice);
    cudaMemset(energy, 0, count * sizeof(float));
    row_energy<<<count, 32>>>(table, cols, energy);
    cudaMemcpy(result.data(), energy, count * sizeof(float), cudaMemcpyDeviceToHost);
    printf("energy of the last row: %g\n", result.back());
}
