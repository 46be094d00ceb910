#include "core/base/OutOfMemory.h"

#include <new>

namespace dwell {
namespace {

struct OutOfMemory : std::bad_alloc {
    const char* what() const noexcept override
    {
        return "there is not enough memory; raise 'ulimit -v', or work on a shorter part";
    }
};

} // namespace

void explainLackOfMemory()
{
    std::set_new_handler([] { throw OutOfMemory{}; });
}

} // namespace dwell
