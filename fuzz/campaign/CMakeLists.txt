lanefuzz_layer(campaign
    SOURCES campaign.c checker.c crashes.c folder.c full_checks.c gpus.c jobs.c mps.c pending.c placement.c
            progress.c queue.c reporter.c resume.c slurm.c stalls.c stats.c summary.c supervisor.c
    USES lanefuzz_reproduce ${CMAKE_DL_LIBS})
