lanefuzz_layer(campaign
    SOURCES afl.c assumptions.c campaign.c checker.c crashes.c deadlocks.c folder.c full_checks.c gpus.c jobs.c mps.c
            pending.c placement.c progress.c queue.c reporter.c resume.c sequences.c slurm.c stats.c summary.c
            supervisor.c wraps.c
    USES lanefuzz_reproduce lanefuzz_search ${CMAKE_DL_LIBS})
