lanefuzz_layer(case
    SOURCES calculations.c case_read.c case_write.c fields.c finding.c input.c input_text.c items.c labels.c packed.c placeholders.c range.c
            suppressions.c verdict.c
    USES lanefuzz_base inih jansson)
