#include "base/lock.h"
#include "base/memory.h"
#include "unit.h"

#include <sched.h>

enum { THREADS = 4, TURNS = 500 };

struct counter {
    struct lock lock;
    volatile int count;
};

// Yielding between the read and the write loses counts unless the outer hold outlasts the inner one.
static void *count(void *context)
{
    struct counter *counter = context;
    for (int turn = 0; turn < TURNS; turn++) {
        lock_take(&counter->lock);
        lock_take(&counter->lock);
        const int seen = counter->count;
        lock_release(&counter->lock);
        if (turn % 16 == 0)
            sched_yield();
        counter->count = seen + lock_is_in_use(&counter->lock);
        lock_release(&counter->lock);
    }
    return NULL;
}

TEST(one_thread_holds_it_at_a_time_and_may_take_it_again)
{
    struct counter counter = {0};
    pthread_t threads[THREADS];
    lock_create(&counter.lock);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count, &counter), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(counter.count, THREADS * TURNS);
    assert_false(lock_is_in_use(&counter.lock));
    lock_destroy(&counter.lock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_holds_it_at_a_time_and_may_take_it_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
