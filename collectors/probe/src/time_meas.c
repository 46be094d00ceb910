/* What time_meas.h needs of the library. SPDX-License-Identifier: MIT */
#include "../dropins/time-meas/time_meas.h"
#include "layout.h"

#include <string.h>

/* For programs that do not define it. */
__attribute__((weak)) int cpu_meas_enabled;

/* Programs use reset_meas to set up a local variable too. Its lock and pointers are rubbish then, which
 * mostly shows in fields that can hold few values. */
void dwell_reset_meas(time_stats_t* stats)
{
    const uint32_t flags = (uint32_t)(__atomic_load_n(&stats->dwell_lock_, __ATOMIC_RELAXED) |
                                      __atomic_load_n(&stats->meas_flag, __ATOMIC_RELAXED));
    if (stats->dwell_wanted_tag_ != NULL || flags > 1 || stats->dwell_zone_.name > DWELL_NO_ROOM_FOR_NAME ||
        stats->dwell_zone_.tag > DWELL_NO_ROOM_FOR_NAME)
        memset(stats, 0, sizeof *stats);
    dwell_timer_reset(dwell_timer_of(stats));
}
