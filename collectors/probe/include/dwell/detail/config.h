/* An AIR configuration as `dwell air-header` writes it. Generated headers outlive releases, so only add to
 * it. SPDX-License-Identifier: MIT */
#ifndef DWELL_DETAIL_CONFIG_H
#define DWELL_DETAIL_CONFIG_H

#include "metrics.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Follows the types of metrics. */
enum { DWELL_TYPE_LATENCY = 6 };

struct dwell_node_config {
    const char* name;
    const char* group;
    uint32_t type;
    uint32_t is_built;
    uint32_t is_on;
    uint32_t sampling; /* 0 if it is not set */
    uint32_t base;     /* of exponential buckets */
    uint32_t first_edge;
    uint32_t edge_count;
    uint32_t first_item;
    uint32_t item_count;
    uint32_t first_site; /* how many items the nodes before it have */
};

/* The period may be 0. */
DWELL_API_ void dwell_configure(const struct dwell_node_config* nodes, uint32_t node_count,
                                const int64_t* edges, uint32_t period_ms);
/* The name of the step from one stage to the next. */
DWELL_API_ uint32_t dwell_step_name(const char* from, const char* to);

#ifdef __cplusplus
}
#endif

#endif
