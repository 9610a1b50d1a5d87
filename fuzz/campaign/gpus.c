#include "campaign/gpus.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdlib.h>

static const char VISIBLE[] = "CUDA_VISIBLE_DEVICES";

// The item of a list with commas, or NULL.
static const char *list_item(const char *list, unsigned long index)
{
    for (; list && index; index--)
        list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL;
    return list && *list ? list : NULL;
}

bool gpus_select(const char *numbers, struct error *error)
{
    const char *visible = getenv(VISIBLE);
    char chosen[MOST_GPUS * 64] = "";
    size_t count = 0;
    for (const char *item; (item = list_item(numbers, count)); count++) {
        char *end;
        item += strspn(item, " ");
        const unsigned long number = strtoul(item, &end, 10);
        end += strspn(end, " ");
        if (!isdigit((unsigned char)*item) || (*end && *end != ','))
            return error_set(error, "--devices takes GPU numbers such as 0,2, not \"%s\"", numbers);
        if (visible && !(item = list_item(visible, number)))
            return error_set(error, "--devices names GPU %lu, but %s=%s leaves fewer; they count from 0",
                             number, VISIBLE, visible);
        TEXT_APPEND(chosen, "%s%.*s", count ? "," : "", (int)strcspn(item, ", "), item);
    }
    setenv(VISIBLE, chosen, true);
    struct gpu_list gpus;
    gpus_list(&gpus);
    return (count && gpus.count == count) ||
           error_set(error,
                     "--devices %s names a GPU that is not there, or one twice; `nvidia-smi -L` lists them",
                     numbers);
}

void gpus_name_by_uuid(const struct gpu_list *gpus)
{
    const char *visible = getenv(VISIBLE);
    // A MIG instance is not the GPU whose UUID the driver gives for it.
    if (!visible || strstr(visible, "MIG-") || gpus->count == 0)
        return;
    char names[sizeof gpus->names] = "";
    for (size_t i = 0; i < gpus->count; i++)
        TEXT_APPEND(names, "%s%s", i ? "," : "", gpus->names[i]);
    setenv(VISIBLE, names, true);
}

void gpus_list(struct gpu_list *gpus)
{
    // Never closed: the driver has threads of its own.
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    int (*start)(unsigned) = driver ? dlsym(driver, "cuInit") : NULL;
    int (*get_device)(int *, int) = driver ? dlsym(driver, "cuDeviceGet") : NULL;
    int (*get_id)(uint8_t *, int) = driver ? dlsym(driver, "cuDeviceGetUuid") : NULL;
    gpus->count = 0;
    if (!start || dlsym(driver, "lf_is_stand_in_driver") || !get_device || !get_id || start(0) != 0)
        return;
    uint8_t id[16];
    for (int device;
         gpus->count < MOST_GPUS && get_device(&device, (int)gpus->count) == 0 && get_id(id, device) == 0;
         gpus->count++) {
        TEXT_SET(gpus->names[gpus->count], "GPU");
        for (size_t i = 0; i < sizeof id; i++)
            TEXT_APPEND(gpus->names[gpus->count], "%s%02x",
                        i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "", id[i]);
    }
}

bool gpus_are_absent(void)
{
    const char *visible = getenv(VISIBLE);
    if (gpus_have_device_file() && (!visible || isalnum((unsigned char)*visible)))
        return false;
    struct gpu_list gpus;
    gpus_list(&gpus);
    return gpus.count == 0;
}

bool gpus_have_device_file(void)
{
    return file_exists("/dev/nvidiactl") || file_exists("/dev/dxg"); // the second under WSL
}
