#include "storage/session/Retention.h"

#include "core/base/Error.h"

namespace dwell {

void check(const Retention& retention)
{
    constexpr std::int64_t SmallestLimit = 1 << 20;
    if (retention.recent && *retention.recent <= 0)
        throw Error{"the time to keep must be longer than zero", "give one such as 5m"};
    if (retention.mostBytes && *retention.mostBytes < SmallestLimit)
        throw Error{"a session does not fit into " + formatBytes(double(*retention.mostBytes)),
                    "allow at least 1M"};
}

} // namespace dwell
