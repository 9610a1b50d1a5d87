// Sends a program's CUDA calls to lanefuzz, as `lanefuzz build` does for a target's by linking.
#pragma once

// For the program or library that holds the address. Those that are loaded after this code need no call.
void redirect_object_at(const void *address);
