/* What Air.h and Air_c.h share. It may change. SPDX-License-Identifier: MIT */
#ifndef DWELL_AIR_CALLS_H
#define DWELL_AIR_CALLS_H

#if !__has_include(<dwell_air_config.h>)
#error "Run 'dwell air-header CONFIG -o FOLDER' and add -I FOLDER, or call dwell_air_config in CMake."
#endif

#include <dwell/dwell.h>
#include <dwell/subscribe.h>
#include <dwell_air_config.h>

#if DWELL_AIR_BUILD_ && !defined(DWELL_DISABLE)
#define DWELL_AIR_RECORDS_ 1
#else
#define DWELL_AIR_RECORDS_ 0
#endif

#ifdef __cplusplus
#define DWELL_AIR_TABLE_ __attribute__((unused)) static constexpr
#else
#define DWELL_AIR_TABLE_ __attribute__((unused)) static const
#endif

typedef const char* dwell_air_text_;
DWELL_AIR_TABLE_ struct dwell_node_config dwell_air_nodes_[] = {DWELL_AIR_NODES_};
DWELL_AIR_TABLE_ dwell_air_text_ dwell_air_items_[] = {DWELL_AIR_ITEMS_ ""};

DWELL_INLINE_ void dwell_air_finalize_(void)
{
#if DWELL_AIR_RECORDS_
    dwell_unsubscribe(DWELL_ALL_SUBSCRIPTIONS);
#endif
}

#if DWELL_AIR_RECORDS_

/* `known` keeps the ids of the names. With constant arguments all but one branch of this falls away. */
DWELL_INLINE_ void dwell_air_call_(uint64_t* known, uint32_t type, const char* node, const char* item,
                                   const char* next_item, uint32_t stage, uint32_t stage_count,
                                   uint64_t index, uint64_t value)
{
    const uint32_t gate = dwell_metric_gate();
    if (gate == 0)
        return;
    if (type != DWELL_TYPE_LATENCY) {
        const enum dwell_metric_type metric = DWELL_CAST_(enum dwell_metric_type, type);
        dwell_metric(gate, metric, known, node, item, index, DWELL_CAST_(int64_t, value));
        return;
    }
    uint64_t names = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (__builtin_expect(names == 0, 0)) {
        /* A lone stage has nothing to pair with, so its step never ends. */
        const uint32_t step = stage + 1 < stage_count ? dwell_step_name(item, next_item)
                              : stage == 0            ? dwell_step_name(item, "")
                                                      : 0;
        names = DWELL_CAST_(uint64_t, step) << 32 | dwell_name(node);
        __atomic_store_n(known, names, __ATOMIC_RELAXED);
    }
    dwell_request_stage(DWELL_CAST_(uint32_t, names), stage, DWELL_CAST_(uint32_t, names >> 32), index,
                        value);
}

#endif
#endif
