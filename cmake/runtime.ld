/* Marks lanefuzz's own code in a target, so that the sandbox can tell it from the user's. */
SECTIONS {
    .text 0 : {
        HIDDEN(lanefuzz_text_begin = .);
        *(.text .text.*)
        HIDDEN(lanefuzz_text_end = .);
    }
}
