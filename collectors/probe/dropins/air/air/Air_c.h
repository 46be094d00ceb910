/* AIR's C calls, recorded by Dwell. SPDX-License-Identifier: MIT
 *
 *   AIRLOG(NODE, eAIR_item, index, value);
 *
 * Every call counts, so nothing needs starting or stopping. AIR_FINALIZE ends the program's subscriptions. */
#ifndef DWELL_AIR_C_H
#define DWELL_AIR_C_H

#include "dwell_calls.h"

#define AIR_INITIALIZE(cpu) ((void)(cpu))
#define AIR_ACTIVATE() ((void)0)
#define AIR_DEACTIVATE() ((void)0)
#define AIR_FINALIZE() dwell_air_finalize_()
#define AIRLOG(node, item, index, value) dwell_air_log_(node, item, index, value)
#define AIRLOG_DUMMY(node, item, index, value)

#if DWELL_AIR_RECORDS_

__attribute__((cold, unused)) static void dwell_air_count_stray_(uint32_t node)
{
    DWELL_COUNT("AIRLOG", "no such node or item", node, 1);
}

DWELL_INLINE_ void dwell_air_log_(uint32_t number, uint32_t place, uint64_t index, uint64_t value)
{
    static uint64_t known[DWELL_AIR_SITE_COUNT_] __attribute__((aligned(8)));
    if (number >= DWELL_AIR_NODE_COUNT_ || place >= dwell_air_nodes_[number].item_count) {
        dwell_air_count_stray_(number);
    } else if (dwell_air_nodes_[number].is_built != 0) {
        const struct dwell_node_config* node = &dwell_air_nodes_[number];
        const char* const* item = &dwell_air_items_[node->first_item + place];
        dwell_air_call_(&known[node->first_site + place], node->type, node->name, item[0], item[1], place,
                        node->item_count, index, value);
    }
}

#else

DWELL_INLINE_ void dwell_air_log_(uint32_t node, uint32_t item, uint64_t index, uint64_t value)
{
    (void)node, (void)item, (void)index, (void)value;
}

#endif

/* Again, now for the enumerations. They come last so that no name above can clash with them. */
#define DWELL_AIR_WANTS_ENUMERATIONS_
#include <dwell_air_config.h>

#endif
