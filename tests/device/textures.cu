// Textures with slices, layers, faces and levels. Each texel holds its own number, so a fetch says where it
// read.
// lint: nvcc only
#include <lanefuzz.h>
#include <numeric>
#include <vector>

enum { WIDTH = 4, HEIGHT = 4, SLICE = WIDTH * HEIGHT };

static const cudaChannelFormatDesc FORMAT = cudaCreateChannelDesc<float>();

static void number_texels(cudaArray_t array, float first)
{
    cudaMemcpy3DParms copy = {};
    cudaArrayGetInfo(nullptr, &copy.extent, nullptr, array);
    copy.extent.height = std::max<size_t>(copy.extent.height, 1);
    copy.extent.depth = std::max<size_t>(copy.extent.depth, 1);
    std::vector<float> texels(copy.extent.width * copy.extent.height * copy.extent.depth);
    std::iota(texels.begin(), texels.end(), first);
    copy.srcPtr = {texels.data(), copy.extent.width * sizeof(float), copy.extent.width, copy.extent.height};
    copy.dstArray = array;
    copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);
}

static cudaTextureObject_t make_texture(cudaExtent extent, unsigned flags, cudaTextureFilterMode filter)
{
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaMalloc3DArray(&resource.res.array.array, &FORMAT, extent, flags);
    number_texels(resource.res.array.array, 0);
    cudaTextureDesc sampling = {{cudaAddressModeClamp, cudaAddressModeClamp, cudaAddressModeClamp}, filter};
    sampling.normalizedCoords = (flags & cudaArrayCubemap) != 0;
    cudaTextureObject_t texture = 0;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    return texture;
}

static cudaTextureObject_t make_mipmap(cudaTextureFilterMode level_filter)
{
    cudaResourceDesc resource = {cudaResourceTypeMipmappedArray};
    cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &FORMAT, {WIDTH, HEIGHT, 0}, 3);
    for (int level = 0; level < 3; level++) {
        cudaArray_t array;
        cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, level);
        number_texels(array, 100.0F * (float)level);
    }
    cudaTextureDesc sampling = {};
    sampling.normalizedCoords = true;
    sampling.mipmapFilterMode = level_filter;
    sampling.maxMipmapLevelClamp = 2;
    cudaTextureObject_t texture = 0;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    return texture;
}

struct Textures {
    cudaTextureObject_t volume, rows, layers, cube, cubes, gathered, nearest_level, blended_levels;
};

__global__ void fetch(Textures t, float *out)
{
    *out++ = tex3D<float>(t.volume, 1.5F, 2.5F, 1.5F);
    *out++ = tex3D<float>(t.volume, 1.0F, 1.0F, 0.75F);
    *out++ = tex3D<float>(t.volume, -3.0F, 0.5F, 9.0F);
    *out++ = tex1DLayered<float>(t.rows, 2.0F, 1);
    *out++ = tex2DLayered<float>(t.layers, 3.5F, 1.5F, 2);
    *out++ = tex2DLayered<float>(t.layers, 0.5F, 0.5F, 7);
    for (float sign = 1; sign >= -1; sign -= 2) {
        *out++ = texCubemap<float>(t.cube, sign * 4, 3, 1);
        *out++ = texCubemap<float>(t.cube, 3, sign * 4, 1);
        *out++ = texCubemap<float>(t.cube, 3, 1, sign * 4);
    }
    *out++ = texCubemapLayered<float>(t.cubes, 4, 3, 1, 1);
    const float4 four = tex2Dgather<float4>(t.gathered, 2.0F, 1.0F);
    *out++ = four.x, *out++ = four.y, *out++ = four.z, *out++ = four.w;
    *out++ = tex2DLod<float>(t.nearest_level, 0.8F, 0.3F, 0.25F);
    *out++ = tex2DLod<float>(t.nearest_level, 0.8F, 0.3F, 0.75F);
    *out++ = tex2DLod<float>(t.nearest_level, 0.8F, 0.3F, 9);
    *out++ = tex2DLod<float>(t.blended_levels, 0.8F, 0.3F, 1.5F);
}

// verdict: pass
LF_TARGET(fetches)
{
    static const float expected[] = {25,
                                     6.5,
                                     32,
                                     5.5,
                                     39,
                                     32,
                                     1,
                                     2 * SLICE + 11,
                                     4 * SLICE + 7,
                                     SLICE + 2,
                                     3 * SLICE + 7,
                                     5 * SLICE + 4,
                                     6 * SLICE + 1,
                                     5,
                                     6,
                                     2,
                                     1,
                                     7,
                                     101,
                                     200,
                                     150.5};
    const Textures textures = {
        make_texture({WIDTH, HEIGHT, 3}, 0, cudaFilterModeLinear),
        make_texture({WIDTH, 0, 2}, cudaArrayLayered, cudaFilterModeLinear),
        make_texture({WIDTH, HEIGHT, 3}, cudaArrayLayered, cudaFilterModePoint),
        make_texture({WIDTH, HEIGHT, 6}, cudaArrayCubemap, cudaFilterModePoint),
        make_texture({WIDTH, HEIGHT, 12}, cudaArrayCubemap | cudaArrayLayered, cudaFilterModePoint),
        make_texture({WIDTH, HEIGHT, 0}, cudaArrayTextureGather, cudaFilterModePoint),
        make_mipmap(cudaFilterModePoint),
        make_mipmap(cudaFilterModeLinear),
    };
    float *out = lf_output(float, "out", sizeof expected / sizeof *expected);
    fetch<<<1, 1>>>(textures, out);
    memcpy(lf_host(out), expected, sizeof expected);
}
