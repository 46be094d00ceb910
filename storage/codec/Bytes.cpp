#include "storage/codec/Bytes.h"

#include "core/base/Error.h"

namespace dwell {

void throwDamaged(std::string_view what)
{
    throw Error{"the session is damaged: " + std::string{what}, "record it again, or use a copy"};
}

} // namespace dwell
