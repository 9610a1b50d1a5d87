lanefuzz_shell_test(layout SCRIPT layout.sh ARGS $<TARGET_FILE:lanefuzz_device>)
