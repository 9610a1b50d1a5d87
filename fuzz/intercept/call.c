#include "intercept/intercept.h"

bool intercept_is_busy(void)
{
    return device_is_busy();
}
