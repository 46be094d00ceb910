#include "core/analyses/Scope.h"

#include "core/base/Error.h"
#include "core/base/Lists.h"
#include "core/base/Text.h"
#include "core/model/FunctionNames.h"
#include "core/model/Parts.h"
#include "core/operators/spans/Lateness.h"
#include "core/operators/stacks/CallTree.h"

#include <fmt/format.h>

#include <set>

namespace dwell {
namespace {

// Ids that no session holds, so that a selection with one matches nothing.
constexpr auto NoSuchThread = ThreadId{0xffffffff};
constexpr auto NoSuchName = NameId{0xffffffff};
constexpr auto NoSuchFunction = FunctionId{0xffffffff};

std::optional<NameId> resolveName(const Snapshot& data, const std::optional<std::string>& text,
                                  std::string_view kind, std::vector<std::string>& notes)
{
    if (!text)
        return std::nullopt;
    const std::string valid = toValidUtf8(*text);
    const std::optional<NameId> name = data.findName(valid);
    if (!name)
        notes.push_back(fmt::format("The session has no {} named '{}'.", kind, valid));
    return name.value_or(NoSuchName);
}

std::string suggestFunctions(const StackTable& table, std::string_view typed)
{
    constexpr std::size_t MostNamed = 5;
    std::set<std::string> found;
    for (const Function& function : table.functions) {
        if (std::string name =
                function.name.find(typed) == std::string::npos ? "" : shortNameOf(function.name);
            name.find(typed) != std::string::npos)
            found.insert(std::move(name));
    }
    return found.empty() ? ""
                         : " These have it in their name: " +
                               listOf(std::vector(found.begin(), found.end()), MostNamed) + ".";
}

FunctionId resolveFunction(const Snapshot& data, const Selection& selection, const std::string& typed,
                           std::vector<std::string>& notes)
{
    const auto table = data.stacks();
    const std::vector<FunctionId> fitting = functionsNamed(*table, typed);
    if (fitting.empty())
        notes.push_back(
            fmt::format("The session has no function named '{}'.{}", typed, suggestFunctions(*table, typed)));
    if (fitting.size() <= 1)
        return fitting.empty() ? NoSuchFunction : fitting.front();
    const std::vector<SelfAndTotal> costs = sumByCode(
        foldStacks(cpuCosts(data, selection, Grouping::Together, {}), {}), table->functions.size(), {});
    notes.push_back(fmt::format("'{}' fits {} functions; this is the one with the most CPU time.", typed,
                                fitting.size()));
    return std::ranges::max(fitting, {}, [&](FunctionId id) { return costs[indexOf(id)].total; });
}

// Leaves those of the named threads that are in the ranks, or with none named takes all of theirs.
void selectRanks(const Snapshot& data, const SelectionRequest& request, std::vector<ThreadId>& threads,
                 std::vector<std::string>& notes)
{
    const std::vector<Part> parts = partsOf(data.info());
    for (const int rank : request.ranks) {
        if (std::ranges::none_of(parts, [rank](const Part& part) { return part.rank == rank; }))
            notes.push_back(fmt::format("The session has no rank {}.", rank));
    }
    for (std::size_t index = 0; request.threads.empty() && index < data.catalog().threads.size(); ++index)
        threads.push_back(ThreadId(index));
    std::erase_if(threads, [&](ThreadId id) {
        const std::optional<int> rank = parts[partOf(parts, data.thread(id).process)].rank;
        return !rank || std::ranges::count(request.ranks, *rank) == 0;
    });
}

std::string describeName(const Snapshot& data, NameId name)
{
    return name == NoSuchName ? "not found" : toPrintable(data.name(name));
}

std::string kindOfName(const Snapshot& data, NameId name)
{
    const auto isNameOf = [&](Role role) {
        return std::ranges::any_of(data.tracksWith(role),
                                   [&](TrackId id) { return data.track(id).name == name; });
    };
    return isNameOf(Role::Frames) ? "frame" : isNameOf(Role::Requests) ? "request" : "zone";
}

} // namespace

Selection resolveSelection(const Snapshot& data, const SelectionRequest& request,
                           std::vector<std::string>& notes)
{
    Selection selection;
    if (request.from || request.to) {
        const Nanos origin = data.range().begin;
        const Nanos from = request.from.value_or(0);
        if (request.to && *request.to <= from)
            throw Error{fmt::format("the range from {} to {} is empty", formatDuration(double(from)),
                                    formatDuration(double(*request.to))),
                        "--to must be later than --from"};
        if (from > data.range().length())
            notes.push_back(fmt::format("The range starts after the session ends, at {}.",
                                        formatDuration(double(data.range().length()))));
        selection.range = {origin + from, request.to ? origin + *request.to : Forever};
    }
    for (const std::string& typed : request.threads) {
        const std::string wanted = toValidUtf8(typed);
        const std::size_t before = selection.threads.size();
        for (std::size_t index = 0; index < data.catalog().threads.size(); ++index) {
            const Thread& thread = data.thread(ThreadId(index));
            if (thread.name() == wanted || std::to_string(thread.tid) == wanted)
                selection.threads.push_back(ThreadId(index));
        }
        if (selection.threads.size() == before)
            notes.push_back(fmt::format("The session has no thread with the name or id '{}'.", wanted));
    }
    if (!request.ranks.empty())
        selectRanks(data, request, selection.threads, notes);
    if ((!request.threads.empty() || !request.ranks.empty()) && selection.threads.empty())
        selection.threads.push_back(NoSuchThread);
    std::ranges::sort(selection.threads);
    selection.threads.erase(std::ranges::unique(selection.threads).begin(), selection.threads.end());
    selection.zone = resolveName(data, request.zone, "zone, frame, request or node", notes);
    selection.tag = resolveName(data, request.tag, "tag", notes);
    selection.deadline = request.deadline;
    selection.timeliness = request.timeliness;
    if (selection.timeliness && shortestLate(data, selection) == Forever)
        notes.emplace_back("There is no deadline to be late or on time for. Set one with --deadline.");
    if (request.function)
        selection.function = resolveFunction(data, selection, toValidUtf8(*request.function), notes);
    return selection;
}

std::string describeScope(const Snapshot& data, const Selection& selection)
{
    std::vector<std::string> parts;
    if (selection.range) {
        const TimeRange range = selection.range->clippedTo(data.range());
        const auto since = [&](Nanos time) { return formatDuration(double(time - data.range().begin)); };
        // Three digits cannot tell the ends of a short range apart.
        const bool isShort = range.length() * 20 < range.end - data.range().begin;
        parts.push_back(
            isShort ? fmt::format("{} at {}", formatDuration(double(range.length())), since(range.begin))
                    : fmt::format("{} to {}", since(range.begin), since(range.end)));
    } else {
        parts.emplace_back("whole recording");
    }
    if (selection.threads.size() == 1)
        parts.push_back("thread " + describeThread(data, selection.threads.front()));
    else if (!selection.threads.empty())
        parts.push_back(countOf(std::ssize(selection.threads), "thread"));
    if (selection.zone)
        parts.push_back(kindOfName(data, *selection.zone) + ' ' + describeName(data, *selection.zone));
    if (selection.tag)
        parts.push_back("tag " + describeName(data, *selection.tag));
    if (const auto& durations = selection.durations) {
        const std::string shortest = formatDuration(double(durations->begin));
        parts.push_back(durations->end == Forever ? fmt::format("lasting {} or more", shortest)
                                                  : fmt::format("lasting {} to {}", shortest,
                                                                formatDuration(double(durations->end))));
    }
    if (selection.deadline)
        parts.push_back("deadline " + describe(*selection.deadline));
    if (selection.timeliness)
        parts.emplace_back(selection.timeliness == Timeliness::Late ? "late spans" : "spans on time");
    return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describeFunction(const Snapshot& data, FunctionId id)
{
    const auto table = data.stacks();
    return "function " + (indexOf(id) < table->functions.size() ? toPrintable(shortNameOf((*table)[id].name))
                                                                : "not found");
}

std::string describeThread(const Snapshot& data, ThreadId id)
{
    if (id == NoSuchThread)
        return "not found";
    const Thread& thread = data.thread(id);
    return thread.name().empty() ? std::to_string(thread.tid)
                                 : fmt::format("{} ({})", toPrintable(thread.name()), thread.tid);
}

} // namespace dwell
