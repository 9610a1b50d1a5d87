# In the order in which the folders may use each other.
lanefuzz_layer(harness
    SOURCES
        sandbox/code_owner.c sandbox/ending.c sandbox/exits.c sandbox/host_heap.c sandbox/host_copies.c
        sandbox/host_place.c sandbox/malloc.c sandbox/new.c sandbox/sandbox.c sandbox/sanitizers.c
        sandbox/threads.c sandbox/watchdog.c

        api/buffers.c api/checks.c api/current.c api/launch.c api/targets.c api/values.c

        verdict/attempt.c verdict/baseline.c verdict/blame.c verdict/executor_process.c verdict/no_reference.c
        verdict/poison.c verdict/precision.c verdict/results.c verdict/run.c

        coverage/coverage.c coverage/edge_lines.c coverage/host_trace.c

        worker/afl_loop.c worker/entry.c worker/leaks.c worker/stopwatch.c
    USES lanefuzz_intercept lanefuzz_oracle lanefuzz_protocol)
