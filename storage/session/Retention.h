#pragma once

#include "core/base/Time.h"

#include <optional>

namespace dwell {

// How much detail a session keeps. With neither set, nothing is ever dropped.
struct Retention {
    std::optional<Nanos> recent;           // full detail for this long
    std::optional<std::int64_t> mostBytes; // for the file and its log together

    bool isBounded() const { return recent || mostBytes; }
};

// Throws Error, in the words of the command line, if a session cannot be kept that way.
void check(const Retention& retention);

} // namespace dwell
