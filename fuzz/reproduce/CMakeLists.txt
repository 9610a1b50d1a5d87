lanefuzz_layer(reproduce
    SOURCES confirm.c items.c minimize.c program.c python_forks.c shrink.c shrink_items.c steer.c variant.c verifier.c worker.c
            wrap.c wrap_filter.c
            triage/cause.c triage/probe.c triage/region.c triage/rule.c triage/triage.c
    USES lanefuzz_protocol m)
