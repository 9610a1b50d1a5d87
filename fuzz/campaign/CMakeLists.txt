lanefuzz_layer(campaign
    SOURCES campaign.c filing.c folder.c gpus.c jobs.c mps.c progress.c queue.c session.c slurm.c stalls.c
            summary.c vetting.c
    USES lanefuzz_reproduce ${CMAKE_DL_LIBS})
