// The runtime's calls between devices. They are modelled only under --device-count, and are foreign
// otherwise.
#pragma once

// NULL if it is not modelled.
void *peers_find_function(const char *name);
