#include <dwell/dwell.h>
#include <dwell_air_config.h>

void log_natively(void);

void log_natively(void)
{
    DWELL_HISTOGRAM("größe/io", "any item", 0, 25);
}
