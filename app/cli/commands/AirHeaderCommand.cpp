#include "app/cli/commands/AirHeaderCommand.h"

#include "collectors/air/AirHeader.h"
#include "core/base/Error.h"
#include "storage/session/StagedFile.h"

#include <fmt/core.h>

#include <filesystem>

namespace dwell {

void runAirHeader(const AirHeaderOptions& options)
{
    const std::string header = airHeaderOf(readAirConfig(options.config));
    std::error_code error;
    std::filesystem::create_directories(options.folder, error);
    if (error)
        throw Error{
            fmt::format("cannot make the folder '{}': {}", options.folder, describeErrno(error.value())),
            "choose another with -o"};
    writeExport(std::filesystem::path{options.folder} / AirHeaderName, header);
}

} // namespace dwell
