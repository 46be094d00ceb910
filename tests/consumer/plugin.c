#include <dwell/dwell.h>

void decode(int bytes);

void decode(int bytes)
{
    DWELL_ZONE("decode");
    DWELL_ZONE(__func__);
    DWELL_ZONE_VALUE(bytes);
    DWELL_PLOT("bytes", bytes);
    if (bytes == 0)
        DWELL_MESSAGE("empty");
    else
        DWELL_FRAME("block");
}
