#include "collectors/import/Expansion.h"

#include "core/base/Error.h"

#include <fmt/core.h>

namespace dwell {

void checkExpansion(std::int64_t packedBytes, std::int64_t unpackedBytes)
{
    constexpr std::int64_t AlwaysAllowed = std::int64_t{128} << 20;
    constexpr std::int64_t LargestRatio = 500;
    if (unpackedBytes > AlwaysAllowed && unpackedBytes / LargestRatio > packedBytes)
        throw Error{fmt::format("the trace unpacks to more than {} times its size", LargestRatio),
                    "check that it is not damaged; if it is sound, unpack it first"};
}

} // namespace dwell
