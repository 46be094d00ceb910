// Dwell's stand-in for Tracy's header of this name. SPDX-License-Identifier: MIT
#ifndef DWELL_TRACY_SYSTEM_HPP
#define DWELL_TRACY_SYSTEM_HPP

#include "TracyBase.h"

namespace tracy {

inline void SetThreadName(const char* name)
{
    dwell_tracy_name_thread_(name);
}

inline void SetThreadNameWithHint(const char* name, int32_t /*group*/)
{
    SetThreadName(name);
}

} // namespace tracy

#endif
