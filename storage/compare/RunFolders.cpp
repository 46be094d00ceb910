#include "storage/compare/RunFolders.h"

#include "core/base/Error.h"
#include "storage/session/SessionReader.h"

#include <fmt/core.h>

#include <cstring>
#include <filesystem>

#include <strings.h>

namespace dwell {

std::string pathOfRun(const std::string& folder, int number)
{
    return std::filesystem::path{folder} / fmt::format("run-{:02}.dwell", number);
}

bool isNamedAsRun(const std::string& path)
{
    const std::string stem = std::filesystem::path{path}.stem();
    return stem.starts_with("run-") && stem.size() > 5 &&
           stem.find_first_not_of("0123456789", 4) == std::string::npos;
}

std::vector<std::string> sessionsIn(const std::string& folder)
{
    std::vector<std::string> paths;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator{folder, error}) {
        // Hidden ones are such as the "._" files that macOS puts in archives.
        const std::filesystem::path& path = entry.path();
        if (::strcasecmp(path.extension().c_str(), ".dwell") == 0 &&
            !path.filename().string().starts_with('.'))
            paths.push_back(path);
    }
    if (error)
        throw Error{fmt::format("cannot read the folder '{}': {}", folder, describeErrno(error.value())),
                    "check its name and permissions"};
    std::ranges::sort(paths, [](const std::string& left, const std::string& right) {
        return ::strverscmp(left.c_str(), right.c_str()) < 0;
    });
    return paths;
}

std::vector<std::string> sessionsOf(const std::vector<std::string>& paths)
{
    std::vector<std::string> sessions;
    for (const std::string& path : paths) {
        std::error_code ignored;
        const std::vector<std::string> own =
            std::filesystem::is_directory(path, ignored) ? sessionsIn(path) : std::vector{path};
        if (own.empty())
            throw Error{fmt::format("the folder '{}' holds no sessions", path),
                        "fill it with 'dwell record --repeat 6 -o FOLDER', or name a .dwell file"};
        sessions.insert(sessions.end(), own.begin(), own.end());
    }
    if (std::ssize(sessions) > MostRunsOfASide)
        throw Error{fmt::format("'{}' has {} runs", paths.front(), sessions.size()),
                    fmt::format("compare at most {} a side", MostRunsOfASide)};
    return sessions;
}

Side openSide(const std::vector<std::string>& paths)
{
    Side side{paths.front() + (paths.size() > 1 ? " and others" : "")};
    const std::vector<std::string> sessions = sessionsOf(paths);
    for (const std::string& path : sessions) {
        auto data = std::make_shared<const Snapshot>(
            SessionReader{path}.snapshot()->withMemo(Snapshot::MemoBytes / sessions.size()));
        // A copy would pass for a run without any noise.
        const auto isCopy = [&](const RunOfSide& other) {
            return data->info().wallClockStart != 0 && other.data->info() == data->info();
        };
        if (std::ranges::none_of(side.runs, isCopy))
            side.runs.push_back({path, std::move(data)});
        else
            side.notes.push_back(fmt::format("{} is a copy of another run, and was left out.", path));
    }
    return side;
}

Sides openSides(const SidesRequest& request)
{
    Sides sides;
    for (const SideIndex index : {BaseSide, CandidateSide}) {
        Side& side = sides[index] = openSide({request.paths[index]});
        for (RunOfSide& run : side.runs) {
            std::vector<std::string> notes;
            run.selection = resolveSelection(*run.data, request.selections[index], notes);
            for (const std::string& note : notes)
                side.notes.push_back(run.path + ": " + note);
        }
    }
    return sides;
}

} // namespace dwell
