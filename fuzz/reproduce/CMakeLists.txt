lanefuzz_layer(reproduce
    SOURCES minimize.c shrink.c variant.c verifier.c verify_case.c worker.c
            triage/cause.c triage/probe.c triage/region.c triage/rule.c triage/triage.c
    USES lanefuzz_protocol m)
