// Lazy memory against ordinary memory, and the machine's memory against made-up files.
#include "base/lazy.h"
#include "base/files.h"
#include "base/machine.h"
#include "base/random.h"
#include "base/text.h"
#include "unit.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { BYTES = LAZY_LEAST_BYTES + 12345 * 8 };

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (!lazy_absorb_fault(info->si_addr))
        signal(number, SIG_DFL);
}

static void ignore_growth(size_t bytes)
{
    (void)bytes;
}

static uint8_t byte_at(size_t offset)
{
    return (uint8_t)(offset ^ offset >> 9 ^ offset >> 30);
}

static void make_pattern(const void *context, size_t offset, void *to, size_t bytes)
{
    (void)context;
    for (size_t i = 0; i < bytes; i++)
        ((uint8_t *)to)[i] = byte_at(offset + i);
}

static const struct lazy_source pattern = {.make = make_pattern};

// cmocka takes the signal anew for each test.
static uint8_t *adopt(size_t offset, size_t bytes)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    lazy_enable(ignore_growth);
    uint8_t *memory = mmap(NULL, offset + bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(memory != MAP_FAILED);
    lazy_adopt(memory + offset, bytes);
    assert_true(lazy_holds(memory + offset, bytes));
    return memory + offset;
}

TEST(a_copy_holds_the_source_and_every_write)
{
    uint8_t *one = adopt(8, BYTES), *other = adopt(4000, BYTES);
    uint8_t *plain = memory_allocate(BYTES, 1), *read = memory_allocate(BYTES, 1);
    lazy_fill(one, BYTES, &pattern);
    lazy_fill(plain, BYTES, &pattern);
    struct random random = {1};
    for (int i = 0; i < 100; i++) {
        const size_t offset = i < 2 ? (size_t)i * (BYTES - 1) : random_below(&random, BYTES);
        plain[offset] = ++one[offset];
    }
    lazy_copy(other, one, BYTES);
    assert_true(lazy_resident_bytes() < BYTES / 4);
    assert_true(lazy_equal(one, other, BYTES));
    assert_int_equal(memcmp(lazy_read(read, other, BYTES), plain, BYTES), 0);
    assert_int_equal(memcmp(other, plain, BYTES), 0);

    other[BYTES / 3] ^= 1;
    assert_false(lazy_equal(one, other, BYTES));
    assert_false(lazy_equal(other, one, BYTES));
    lazy_set(other, 7, BYTES);
    assert_true(other[0] == 7 && other[BYTES / 3] == 7 && other[BYTES - 1] == 7);
    lazy_release(one);
    lazy_release(other);
    assert_int_equal(lazy_resident_bytes(), 0);
    free(plain);
    free(read);
}

TEST(what_was_only_read_is_dropped_and_what_was_written_stays)
{
    const size_t bytes = (size_t)10 << 30, stride = 1 << 20;
    volatile uint8_t *memory = adopt(0, bytes);
    lazy_fill((void *)memory, bytes, &pattern);
    memory[bytes / 2 + 1] = ~byte_at(bytes / 2 + 1);
    for (size_t offset = 5; offset < bytes; offset += stride)
        assert_int_equal(memory[offset], byte_at(offset));
    assert_true(lazy_resident_bytes() < 80 << 20);
    assert_int_equal(memory[stride + 6], byte_at(stride + 6));
    assert_int_equal(memory[bytes / 2 + 1], (uint8_t)~byte_at(bytes / 2 + 1));
    lazy_release((void *)memory);
}

TEST(a_sample_keeps_its_ends_and_tells_when_a_lost_part_is_missed)
{
    const size_t bytes = (size_t)1 << 30, stride = 64 << 10, middle = bytes / 8 + (8 << 20);
    volatile uint8_t *memory = adopt(0, bytes);
    lazy_keep_only_sample((void *)memory);
    for (size_t offset = 0; offset < bytes; offset += stride)
        memory[offset] = 1;
    assert_true(lazy_resident_bytes() < 150 << 20);
    assert_true(memory[stride] == 1 && memory[bytes - stride] == 1);
    assert_false(lazy_may_have_lost((void *)(memory + stride), stride));
    assert_true(lazy_may_have_lost((void *)(memory + middle), stride));
    assert_int_equal(lazy_take_loss(), LAZY_LOST);
    assert_int_equal(memory[middle], 0);
    assert_int_equal(lazy_take_loss(), LAZY_MISSED);
    lazy_release((void *)memory);
}

static void put(const char *root, const char *folder, const char *name, const char *text)
{
    char path[256];
    TEXT_SET(path, "%s/%s", root, folder);
    assert_true(folder_create(path, &(struct error){0}));
    TEXT_APPEND(path, "/%s", name);
    assert_true(file_write_quickly(path, text, strlen(text), &(struct error){0}));
}

TEST(the_tightest_control_group_decides)
{
    char root[] = "/tmp/lanefuzz-machine-XXXXXX";
    assert_non_null(mkdtemp(root));
    put(root, "proc", "meminfo", "MemTotal:   8000 kB\nMemFree:  1 kB\nMemAvailable:   6000 kB\n");
    assert_int_equal(machine_memory(root).total_bytes, 8000 * 1024);
    assert_int_equal(machine_memory(root).spare_bytes, 6000 * 1024);

    put(root, "proc/self", "cgroup", "0::/job/step\n");
    put(root, "sys/fs/cgroup/job/step", "memory.max", "max\n");
    put(root, "sys/fs/cgroup/job", "memory.max", "5000\n");
    put(root, "sys/fs/cgroup/job", "memory.current", "3000\n");
    put(root, "sys/fs/cgroup/job", "memory.stat", "active_file 7\ninactive_file 500\n");
    assert_int_equal(machine_memory(root).total_bytes, 5000);
    assert_int_equal(machine_memory(root).spare_bytes, 2500);

    put(root, "proc/self", "cgroup", "5:cpu:/\n4:memory:/hidden/from/us\n");
    put(root, "sys/fs/cgroup/memory", "memory.limit_in_bytes", "4000\n");
    assert_int_equal(machine_memory(root).total_bytes, 4000);
    assert_true(folder_remove(root, &(struct error){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_holds_the_source_and_every_write),
        cmocka_unit_test(what_was_only_read_is_dropped_and_what_was_written_stays),
        cmocka_unit_test(a_sample_keeps_its_ends_and_tells_when_a_lost_part_is_missed),
        cmocka_unit_test(the_tightest_control_group_decides),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
