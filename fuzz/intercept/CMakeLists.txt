lanefuzz_layer(intercept SOURCES call.c intercept.c USES lanefuzz_device)
