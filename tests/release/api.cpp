#define LANGUAGE cpp
#include "api.h"
