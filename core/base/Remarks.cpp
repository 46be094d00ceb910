#include "core/base/Remarks.h"

#include "core/base/Text.h"

#include <cstdio>

namespace dwell {

void printRemark(std::string_view text)
{
    std::fprintf(stderr, "dwell: %s\n", toPrintable(text).c_str());
}

} // namespace dwell
