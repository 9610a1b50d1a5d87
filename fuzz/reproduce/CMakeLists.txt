lanefuzz_layer(reproduce
    SOURCES confirm.c items.c minimize.c program.c shrink.c steer.c shrink_items.c variant.c verifier.c worker.c wrap.c
            triage/cause.c triage/probe.c triage/region.c triage/rule.c triage/triage.c
    USES lanefuzz_protocol m)
