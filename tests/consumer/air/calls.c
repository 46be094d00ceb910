#include <air/Air_c.h>

void log_from_c(uint32_t node);

void log_from_c(uint32_t node)
{
    AIR_INITIALIZE(0);
    AIR_ACTIVATE();
    const enum FilterIO item = eAIR_read;
    AIRLOG(Disk, item, 0, 4096);
    AIRLOG_DUMMY(Disk, eAIR_write, 0, 1);
    AIRLOG(Removed, eAIR_base, 0, 1);
    /* The last is one too many. */
    for (uint32_t port = eAIR_P_3; port <= eAIR_P_6 + 1; ++port)
        AIRLOG(node, port, 0, port + 3);
    AIR_DEACTIVATE();
}
