/* Declares functions that DWELL_DISABLE replaces with empty ones. It may change.
 * SPDX-License-Identifier: MIT */
#ifndef DWELL_DETAIL_OPTIONAL_H
#define DWELL_DETAIL_OPTIONAL_H

#include "base.h"

#ifdef DWELL_DISABLE
#define DWELL_FUNCTION_(declaration, ...)                                                                    \
    _Pragma("GCC diagnostic push")                                                                           \
        _Pragma("GCC diagnostic ignored \"-Wunused-parameter\"") static __inline__                           \
        __attribute__((unused)) declaration                                                                  \
    {                                                                                                        \
        __VA_ARGS__;                                                                                         \
    }                                                                                                        \
    _Pragma("GCC diagnostic pop") struct dwell_semicolon_
#else
#define DWELL_FUNCTION_(declaration, ...) DWELL_API_ declaration
#endif

#endif
