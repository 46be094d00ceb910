#include "tests/bench/Loads.h"

#include "core/base/Error.h"
#include "core/base/FileDescriptor.h"
#include "tests/bench/Bench.h"
#include "tests/support/Programs.h"

#include <sstream>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

namespace dwell::bench {

LoadRun runLoad(Words command)
{
    const std::string output = scratchPath("output");
    std::vector<char*> words;
    for (std::string& word : command)
        words.push_back(word.data());
    words.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);

    LoadRun run;
    int status = -1;
    run.seconds = secondsOf([&] {
        if (pid_t child = 0; posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ) == 0)
            ::waitpid(child, &status, 0);
    });
    posix_spawn_file_actions_destroy(&actions);
    if (status != 0)
        throw Error{command.front() + " failed", ""};
    std::istringstream text{readFile(output).value_or("")};
    for (double number = 0; text >> number;)
        run.numbers.push_back(number);
    return run;
}

// Through time(1), because a child of this large process would start with its peak.
LoadRun timeLoad(Words arguments)
{
    const std::string peak = scratchPath("peak");
    arguments.insert(arguments.begin(), {"/usr/bin/time", "-o", peak, "-f", "%M"});
    LoadRun run = runLoad(std::move(arguments));
    run.peakMiB = std::stod(readFile(peak).value_or("")) / 1024;
    return run;
}

LoadRun timeDwell(Words arguments)
{
    arguments.insert(arguments.begin(), test::dwellProgram().toStdString());
    return timeLoad(std::move(arguments));
}

Words workload(Words arguments)
{
    arguments.insert(arguments.begin(), test::targetProgram("workload").toStdString());
    return arguments;
}

LoadRun recordLoad(const std::string& session, Words command)
{
    command.insert(command.begin(), {"record", "--quiet", "--force", "-o", session, "--"});
    return timeDwell(std::move(command));
}

double summaryFigure(const std::string& session, const char* column)
{
    return test::reportRows(session.c_str(), "summary").first()[column].toDouble();
}

std::pair<double, double> callCostOf(const LoadRun& run)
{
    std::vector<double> zone;
    std::vector<double> floor;
    for (std::size_t index = 0; index + 3 < run.numbers.size(); index += 2) {
        zone.push_back(run.numbers[index]);
        floor.push_back(run.numbers[index + 1]);
    }
    return {percentile(zone, 50), percentile(floor, 50)};
}

} // namespace dwell::bench
