#include "core/base/Installation.h"

#include <filesystem>

namespace dwell {
namespace {

std::string inPrefix(const char* path)
{
    std::error_code ignored;
    return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().parent_path() / path;
}

} // namespace

std::string_view version()
{
    return DWELL_VERSION;
}

std::string commandLinePath()
{
    return inPrefix("bin/dwell");
}

std::string windowPath()
{
    return inPrefix("bin/dwell-gui");
}

std::string examplePath()
{
    return inPrefix("libexec/dwell/dwell-example");
}

} // namespace dwell
