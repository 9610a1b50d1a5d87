# In the order in which the folders may use each other.
lanefuzz_layer(harness
    SOURCES
        sandbox/code_owner.c sandbox/ending.c sandbox/exits.c sandbox/handlers.c sandbox/host_copies.c
        sandbox/host_heap.c sandbox/host_place.c sandbox/limits.c sandbox/malloc.c sandbox/new.c
        sandbox/sandbox.c
        sandbox/sanitizers.c sandbox/thread_count.c sandbox/threads.c sandbox/watchdog.c

        api/buffers.c api/checks.c api/current.c api/items.c api/large.c api/launch.c api/side_stream.c
        api/store.c api/structured.c api/targets.c api/values.c

        verdict/attempt.c verdict/baseline.c verdict/blame.c verdict/executor_process.c verdict/no_reference.c
        verdict/poison.c verdict/precision.c verdict/results.c verdict/run.c verdict/windows.c

        coverage/coverage.c coverage/edge_lines.c coverage/host_arithmetic.c coverage/host_trace.c coverage/program_feedback.c
        coverage/traced_run.c

        program/arguments.c program/server.c program/target.c

        worker/afl_loop.c worker/entry.c worker/leaks.c worker/memos.c worker/recorder.c
        worker/stand_in.c worker/stopwatch.c worker/trials.c
    USES lanefuzz_intercept lanefuzz_oracle lanefuzz_protocol)

# Tail calls keep these out of the stacks that tell whose crash it was, in any type of build.
set_source_files_properties(sandbox/malloc.c sandbox/new.c PROPERTIES COMPILE_OPTIONS -O2)
