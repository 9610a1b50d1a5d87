// Usage: program SCENE [NUMBER]    It does something with two neighbours, and prints the start of their
// block.
#include "pool.cuh"

#include <cstdio>
#include <cstdlib>
#include <string>

enum { BLOCK_INTS = 100000 };

static void reuse_on_other_stream(pool &pieces, int *last, bool waits)
{
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams)
        cudaStreamCreate(&stream);
    fill<<<1, 40, 0, streams[0]>>>(last, 0, 1);
    pieces.give_back(last);
    if (waits)
        cudaStreamSynchronize(streams[0]);
    fill<<<1, 40, 0, streams[1]>>>(pieces.take(40), 0, 2);
}

int main(int count, char **arguments)
{
    const std::string scene = arguments[1];
    const int number = count > 2 ? static_cast<int>(strtol(arguments[2], nullptr, 10)) : 0;
    int *block = nullptr;
    scene == "managed" ? cudaMallocManaged(&block, BLOCK_INTS * sizeof(int))
                       : cudaMalloc(&block, BLOCK_INTS * sizeof(int));
    pool pieces = {block};
    int *a = pieces.take(3), *b = pieces.take(40);
    if (scene != "unwritten")
        cudaMemset(block, 0, BLOCK_INTS * sizeof(int));
    fill<<<1, 3>>>(a, scene == "first" ? number : 0, 10);
    add<<<1, 3>>>(a, b);
    if (scene == "second") {
        fill<<<1, 1>>>(b, number, 0);
    } else if (scene == "copy") {
        cudaMemset(b + number, 0, sizeof(int));
    } else if (scene == "vector") {
        clear_four<<<1, 1>>>(reinterpret_cast<int4 *>(b + number));
    } else if (scene == "given_back") {
        pieces.give_back(b);
        fill<<<1, 40>>>(pieces.take(40), 0, 0);
        number ? pieces.give_back(b) : fill<<<1, 1>>>(b, 0, 0);
    } else if (scene == "start_over") {
        pieces.next = block;
        fill<<<1, 2>>>(pieces.take(2), 0, 0);
        fill<<<1, 1>>>(number ? a : b, 0, 0);
    } else if (scene == "nested") {
        pool inner = {b + 1};
        fill<<<1, 1>>>(inner.take(1), number, 77);
    } else if (scene == "streams") {
        reuse_on_other_stream(pieces, b, number);
    } else if (scene == "many") {
        for (int i = 0; i < number; i++)
            b = pieces.take(i % 3);
        fill<<<1, 3>>>(b, 0, 0);
    }
    int start[6];
    cudaMemcpy(start, block, sizeof start, cudaMemcpyDeviceToHost);
    printf("%d %d %d %d %d %d\n", start[0], start[1], start[2], start[3], start[4], start[5]);
    cudaFree(scene == "free_piece" ? a : block);
    if (scene == "freed")
        fill<<<1, 1>>>(b, 0, 0);
}
