/* Gives a program its own metrics and requests, with or without a recorder. SPDX-License-Identifier: MIT
 *
 *   static int print(const char* json, int is_last, void* context) { return puts(json) < 0; }
 *
 *   const char* nodes[] = {"disk", "read"};
 *   uint64_t subscription = dwell_subscribe(nodes, 2, 0, print, NULL);
 *   ...
 *   dwell_unsubscribe(subscription);
 */
#ifndef DWELL_SUBSCRIBE_H
#define DWELL_SUBSCRIBE_H

#include "detail/optional.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Runs on a thread of the probe's, one call at a time. The text lasts until it returns. It is not called
 * again once it has returned anything but 0, or `is_last` was set. */
typedef int (*dwell_subscriber)(const char* json, int is_last, void* context);

#define DWELL_ALL_SUBSCRIPTIONS UINT64_MAX

/* Every call to these nodes and requests from now on is counted. A period of 0 follows the configuration and
 * `dwell control`, and is otherwise a second. Returns 0 if the memory or the thread cannot be had. */
DWELL_FUNCTION_(uint64_t dwell_subscribe(const char* const* nodes, size_t node_count, uint32_t period_ms,
                                         dwell_subscriber subscriber, void* context),
                return 0);

/* Has the rest reported, and waits for that unless a subscriber calls it. */
DWELL_FUNCTION_(void dwell_unsubscribe(uint64_t subscription), return);

#ifdef __cplusplus
}
#endif

#endif
