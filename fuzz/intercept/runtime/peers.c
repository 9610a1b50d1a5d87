#include "intercept/runtime/peers.h"

#include "base/text.h"
#include "device/transfer.h"
#include "intercept/runtime/transfers.h"

static cudaError_t can_access(int *can, int ordinal, int peer)
{
    const struct peers *peers = &intercept_device()->peers;
    const bool is_valid = peers_have(peers, ordinal) && peers_have(peers, peer);
    if (can && is_valid)
        *can = ordinal != peer;
    return call_end("cudaDeviceCanAccessPeer", !can       ? cudaErrorInvalidValue
                                               : is_valid ? cudaSuccess
                                                          : cudaErrorInvalidDevice);
}

static cuda_status set_access(int peer, bool is_enabled)
{
    struct device *device = intercept_device();
    return LOCKED(device, peers_set_access(&device->peers, peer, is_enabled));
}

static cudaError_t enable_access(int peer, unsigned flags)
{
    return call_end("cudaDeviceEnablePeerAccess", flags ? cudaErrorInvalidValue : set_access(peer, true));
}

static cudaError_t disable_access(int peer)
{
    return call_end("cudaDeviceDisablePeerAccess", set_access(peer, false));
}

// With unified addressing, the pointers say where the memory is.
static cudaError_t copy(struct transfer work, void *to, int to_ordinal, const void *from, int from_ordinal,
                        size_t bytes)
{
    struct device *device = intercept_device();
    if (!peers_have(&device->peers, to_ordinal) || !peers_have(&device->peers, from_ordinal))
        return call_end(work.call, call_refuse(device, work.call, cudaErrorInvalidDevice));
    describe_linear_copy(device, &work, to, from, bytes, cudaMemcpyDeviceToDevice);
    return call_end(work.call, device_transfer(device, &work));
}

static cudaError_t copy_in_order(void *to, int to_ordinal, const void *from, int from_ordinal, size_t bytes)
{
    return copy((struct transfer){.call = "cudaMemcpyPeer"}, to, to_ordinal, from, from_ordinal, bytes);
}

static cudaError_t copy_in_stream(void *to, int to_ordinal, const void *from, int from_ordinal, size_t bytes,
                                  cudaStream_t stream)
{
    return copy((struct transfer){.call = "cudaMemcpyPeerAsync", .stream = stream, .asynchronous = true}, to,
                to_ordinal, from, from_ordinal, bytes);
}

void *peers_find_function(const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } calls[] = {{"cudaDeviceCanAccessPeer", can_access},
                 {"cudaDeviceEnablePeerAccess", enable_access},
                 {"cudaDeviceDisablePeerAccess", disable_access},
                 {"cudaMemcpyPeer", copy_in_order},
                 {"cudaMemcpyPeerAsync", copy_in_stream}};
    for (size_t i = 0; chosen_device_count() && i < COUNT_OF(calls); i++)
        if (text_equal(calls[i].name, name))
            return calls[i].function;
    return NULL;
}
