/* The end of a header from `dwell air-header`: it applies the configuration before the program's own
 * constructors run. SPDX-License-Identifier: MIT */
#ifndef DWELL_DETAIL_CONFIGURE_H
#define DWELL_DETAIL_CONFIGURE_H

#include "config.h"

/* With AirBuild off, AIR's calls need no probe. Native ones are switched off. */
#if !defined(DWELL_DISABLE) && (DWELL_AIR_BUILD_ || !defined(DWELL_AIR_CALLS_H))

/* In C++, all files share one copy. */
#ifdef __cplusplus
__attribute__((visibility("hidden"))) inline
#else
static
#endif
    void
    DWELL_AIR_CONFIGURE_(void)
{
    static const struct dwell_node_config dwell_nodes_[] = {DWELL_AIR_NODES_};
    static const int64_t dwell_edges_[] = {DWELL_AIR_EDGES_};
    static int dwell_calls_;
    if (dwell_calls_++ == 0)
        dwell_configure(dwell_nodes_, DWELL_AIR_NODE_COUNT_, dwell_edges_, DWELL_AIR_PERIOD_MS_);
}

__attribute__((constructor(102))) static void dwell_air_start_(void)
{
    DWELL_AIR_CONFIGURE_();
}

#endif
#endif
