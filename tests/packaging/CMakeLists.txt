lanefuzz_shell_test(docs.links SCRIPT links.sh)

# These test builds, so a sanitized run would only repeat them.
if(NOT LANEFUZZ_SANITIZE)
    lanefuzz_shell_test(packaging.deb SCRIPT installed.sh ARGS deb)
    lanefuzz_shell_test(packaging.git SCRIPT installed.sh ARGS git)
    lanefuzz_shell_test(packaging.libraries SCRIPT libraries.sh ARGS "${CUDAToolkit_NVCC_EXECUTABLE}" EACH_BACKEND)
endif()
