#include "core/base/Error.h"

#include <cctype>
#include <system_error>

namespace dwell {

std::string describeErrno(int number)
{
    std::string text = std::generic_category().message(number);
    text.front() = char(std::tolower(static_cast<unsigned char>(text.front())));
    return text;
}

} // namespace dwell
