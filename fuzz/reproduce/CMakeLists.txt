lanefuzz_layer(reproduce
    SOURCES confirm.c minimize.c program.c shrink.c variant.c verifier.c worker.c
            triage/cause.c triage/probe.c triage/region.c triage/rule.c triage/triage.c
    USES lanefuzz_protocol m)
