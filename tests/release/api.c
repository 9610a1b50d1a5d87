#define LANGUAGE c
#include "api.h"
