lanefuzz_shell_test(docs.links SCRIPT links.sh)

# These build lanefuzz anew, so a sanitized run would only repeat them.
if(NOT LANEFUZZ_SANITIZE)
    lanefuzz_shell_test(packaging.deb SCRIPT installed.sh ARGS deb)
    lanefuzz_shell_test(packaging.git SCRIPT installed.sh ARGS git)
endif()
