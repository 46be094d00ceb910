#include "app/cli/options/CommandLine.h"
#include "app/cli/recording/RemoteSide.h"
#include "collectors/launch/Launch.h"
#include "collectors/launch/Privileges.h"
#include "core/base/OutOfMemory.h"
#include "core/base/Remarks.h"

int main(int argc, char** argv)
{
    using namespace dwell;
    constexpr int GeneralFailure = 2;
    const std::string_view command = argc > 1 ? argv[1] : "";
    explainLackOfMemory();
    try {
        if (command == RaisedOption && argc == 3)
            return runCommandLine(becomeRaisedCopyOf(int(std::strtol(argv[2], nullptr, 10))), true);
        if (command != "remote")
            return runCommandLine({argv, argv + argc}, false);
        runRemoteSide({argv + 2, argv + argc});
        return 0;
    } catch (const std::exception& error) {
        printRemark(error.what());
        return command == "record" || command == RaisedOption ? RecorderFailedStatus : GeneralFailure;
    }
}
