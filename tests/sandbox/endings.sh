#!/usr/bin/env bash
# However the host's code ends, the verdict says how, and blames the target only for its own deeds. $1 is 1 under
# the sanitizers.
source "$ROOT/tests/lib.sh"

echo '[values]' >any.case

replay() {
    run "$1" "$LANEFUZZ" replay "$TARGETS/endings" --target "$2" --backend "$BACKEND" --budget 1000000 --json "${@:3}"
}

check_table() {
    while read -r target kind words; do
        replay "$([[ $kind == pass ]] && echo 0 || echo 1)" "$target" any.case
        verdict "$kind" "$words"
    done
}

check_table <<'TABLE'
blocks                      hang          stopped in block, endings.cu
polls_with_sleeps           hang          does not end
waits_for_looping_thread    hang          does not end
sleeps                      pass
throws                      assert        uncaught Refusal: no tile fits 33.*endings.cu.*any other
throws_number               assert        uncaught int.*endings.cu
thread_throws               assert        uncaught std::range_error: on a thread
thread_crashes              assert        SIGSEGV.*endings.cu
thread_fails_check          mismatch      on a thread
thread_exits_on_error       launch-error  count_to
thread_needs_full_budget    pass
overflows_stack             assert        stack has overflowed
exits_like_lanefuzz         assert        called _exit\(2\)
signals_itself              assert        SIGTERM
child_returns               pass
uses_heap_well              pass
TABLE

[[ $BACKEND == gpu ]] || check_table <<<'blocks_with_signals_masked hang does not end'

for signal in INT HUP SEGV ABRT; do
    replay 2 is_signaled --set signal="$(kill -l $signal)"
    says "killed from outside by signal $(kill -l $signal) "
done

if (($1)); then
    echo "skipped: the host's heap, as AddressSanitizer replaces the allocator"
    exit
fi

check_table <<'TABLE'
overruns_leaked_block       assert        0 bytes past the end of a heap block of 13 bytes.*endings.cu
overruns_vector_far         assert        0 bytes past the end of a heap block of 40 bytes.*endings.cu
overruns_array              assert        0 bytes past the end of a heap block of 12 bytes.*endings.cu
underruns_aligned_block     assert        2 bytes before the start of a heap block of 512 bytes.*endings.cu
frees_twice                 assert        freed a heap block twice.*endings.cu
asks_for_absurd_memory      assert        uncaught std::bad_alloc
TABLE

# Not every kernel that runs a container enforces this limit.
if [[ $BACKEND == cpu ]] && ! (ulimit -d 1024 && dd if=/dev/zero of=/dev/null bs=64M count=1) 2>/dev/null; then
    replay 2 lacks_memory any.case
    says 'ran out of memory'
fi
