// Texture objects.

static cudaTextureObject_t make_texture(const cudaResourceDesc &resource, const cudaTextureDesc &sampling)
{
    cudaTextureObject_t texture = 0;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    return texture;
}

static void destroy_when_idle(cudaTextureObject_t texture)
{
    cudaDeviceSynchronize();
    cudaDestroyTextureObject(texture);
}

__global__ void fetch_pairs(cudaTextureObject_t texture, int *out)
{
    const short2 pair = tex1Dfetch<short2>(texture, (int)threadIdx.x - 1);
    out[threadIdx.x] = pair.x - pair.y;
}

LF_TARGET(linear_texture)
{
    short *in = lf_input(short, "in", 16);
    lf_fill(in, -100, 100);
    const short *host_copy = lf_host(in);
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {in, cudaCreateChannelDesc<short2>(), 16 * sizeof *in};
    const cudaTextureObject_t texture = make_texture(resource, {});
    fetch_pairs<<<1, 10>>>(texture, expect("out", 10, [=](int t) {
                               return t % 9 ? host_copy[2 * t - 2] - host_copy[2 * t - 1] : 0;
                           }));
    destroy_when_idle(texture);
}

__global__ void sample_row(cudaTextureObject_t texture, float first, float step, float y, int *out)
{
    out[threadIdx.x] = (int)tex2D<float>(texture, first + step * (float)threadIdx.x, y);
}

LF_TARGET(array_texture)
{
    static const float texels[2][4] = {{0, 16, 32, 48}, {64, 80, 96, 112}};
    static const struct {
        const char *name;
        cudaTextureAddressMode edge;
        cudaTextureFilterMode filter;
        int normalized;
        float first, step, y;
        int expected[7];
    } rows[] = {
        {"clamp", cudaAddressModeClamp, cudaFilterModePoint, 0, -1.5f, 1, 9, {64, 64, 64, 80, 96, 112, 112}},
        {"border", cudaAddressModeBorder, cudaFilterModePoint, 0, -1.5f, 1, 1, {0, 0, 64, 80, 96, 112, 0}},
        {"wrap", cudaAddressModeWrap, cudaFilterModePoint, 1, -0.375f, 0.25f, 0, {32, 48, 0, 16, 32, 48, 0}},
        {"mirror",
         cudaAddressModeMirror,
         cudaFilterModePoint,
         1,
         -0.375f,
         0.25f,
         0,
         {16, 0, 0, 16, 32, 48, 48}},
        {"linear",
         cudaAddressModeClamp,
         cudaFilterModeLinear,
         0,
         0,
         0.75f,
         0.75f,
         {16, 20, 32, 44, 56, 64, 64}},
    };
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaMallocArray(&resource.res.array.array, &format, 4, 2);
    cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels, sizeof *texels, sizeof *texels, 2,
                        cudaMemcpyHostToDevice);
    for (const auto &row : rows) {
        cudaTextureDesc sampling = {{row.edge, row.edge}, row.filter};
        sampling.normalizedCoords = row.normalized;
        const cudaTextureObject_t texture = make_texture(resource, sampling);
        sample_row<<<1, 7>>>(texture, row.first, row.step, row.y,
                             expect(row.name, 7, [&](int t) { return row.expected[t]; }));
        destroy_when_idle(texture);
    }
    cudaFreeArray(resource.res.array.array);
}

__global__ void fill_layers(cudaSurfaceObject_t surface)
{
    const int x = (int)threadIdx.x, y = (int)threadIdx.y, layer = (int)threadIdx.z;
    surf2DLayeredwrite(make_short2((short)(x + 10 * y), (short)layer), surface, 4 * x, y, layer,
                       cudaBoundaryModeZero);
}

__global__ void read_layers(cudaSurfaceObject_t surface, cudaSurfaceBoundaryMode mode, int *out)
{
    const short2 texel = surf2DLayeredread<short2>(surface, 4 * ((int)threadIdx.x - 1), 1, 2, mode);
    out[threadIdx.x] = texel.x + 100 * texel.y;
}

LF_TARGET(layered_surface)
{
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<short2>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaMalloc3DArray(&resource.res.array.array, &format, {4, 2, 3},
                      cudaArrayLayered | cudaArraySurfaceLoadStore);
    cudaSurfaceObject_t surface;
    cudaCreateSurfaceObject(&surface, &resource);
    fill_layers<<<1, dim3(5, 3, 3)>>>(surface);
    read_layers<<<1, 6>>>(surface, cudaBoundaryModeClamp,
                          expect("clamped", 6, [](int t) { return 210 + min(max(t - 1, 0), 3); }));
    read_layers<<<1, 6>>>(surface, bug() ? cudaBoundaryModeTrap : cudaBoundaryModeZero,
                          expect("zeroed", 6, [](int t) { return t % 5 ? 209 + t : 0; }));
    cudaDeviceSynchronize();
    cudaDestroySurfaceObject(surface);
    cudaFreeArray(resource.res.array.array);
}
