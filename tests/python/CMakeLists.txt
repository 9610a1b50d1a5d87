# Python cannot load a sanitized library without the sanitizers' runtime in its own executable.
if(LANEFUZZ_SANITIZE)
    return()
endif()

# Each script here is a test.
file(GLOB scripts CONFIGURE_DEPENDS *.sh)
list(FILTER scripts EXCLUDE REGEX "/lib.sh$")
foreach(script IN LISTS scripts)
    cmake_path(GET script STEM name)
    if(name MATCHES "^(api|campaign|kernels)$")
        lanefuzz_shell_test(python.${name} SCRIPT "${script}" EACH_BACKEND)
    else()
        lanefuzz_shell_test(python.${name} SCRIPT "${script}")
    endif()
endforeach()
