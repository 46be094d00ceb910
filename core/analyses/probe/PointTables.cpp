#include "core/analyses/probe/PointTables.h"

#include "core/analyses/Caveats.h"
#include "core/base/Error.h"
#include "core/operators/spans/SpanSearch.h"

namespace dwell {
namespace {

Table listMessages(const Snapshot& data, const Selection& selection, std::size_t most,
                   const std::stop_token& stop)
{
    Table table;
    table.columns = {{"time_ns", "Time", Unit::Nanoseconds, true},
                     {"thread", "Thread"},
                     {"tid", "TID", Unit::None, true},
                     {"text", "Message"}};
    // It ends ever earlier, as more messages are found than are wanted.
    TimeRange wanted = selection.rangeOrAll();
    const auto keepFirst = [&] {
        std::ranges::stable_sort(table.rows, {}, [](const Row& row) { return row.evidence.range->begin; });
        if (table.rows.size() > most) {
            table.rows.resize(most);
            wanted.end = table.rows.back().evidence.range->end;
        }
    };
    std::int64_t count = 0;
    for (const TrackId track : selectedTracks(data, selection, Role::Messages)) {
        const std::optional<ThreadId> id = data.track(track).thread;
        if (!id)
            continue;
        const Thread& thread = data.thread(*id);
        const LaneId lane = data.lanesOf(track).front();
        const auto addRows = [&](const Slice& slice) {
            throwIfStopped(stop);
            for (std::size_t index = slice.first; index < slice.last; ++index) {
                const Nanos time = slice.events.starts[index];
                table.rows.push_back({{time - data.range().begin, thread.name(), std::int64_t{thread.tid},
                                       std::string{slice.events.text(index)}},
                                      {.range = TimeRange{time, time + 1}, .threads = {*id}}});
            }
        };
        IndexRange left = startingIn(data, lane, selection.rangeOrAll());
        count += left.size();
        for (; (left.last = firstStartingFrom(data, lane, wanted.end)) > left.first;
             left.first += DigestSize) {
            scan(data, lane, left.clippedTo({0, left.first + DigestSize}), addRows, Reuse::Unlikely);
            if (table.rows.size() / 2 > most)
                keepFirst();
        }
    }
    keepFirst();
    if (table.rows.size() == most && count > std::ssize(table.rows))
        table.notes.push_back(
            "These are the first " + formatCount(std::ssize(table.rows)) + " of " + formatCount(count) +
            " messages. Select a later range for the rest, or export them as CSV of events.");
    addNotes(table, data, selection, Role::Messages,
             "This program has no messages. Call DWELL_MESSAGE(text) to mark a moment.");
    return table;
}

} // namespace

Table plotsTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    std::map<std::string_view, std::vector<Summary>> byName;
    for (const TrackId track : selectedTracks(data, selection, Role::Plot)) {
        throwIfStopped(stop);
        const Summary part = totalIn(data, data.lanesOf(track).front(), selection.rangeOrAll());
        if (part.count > 0)
            byName[data.name(data.track(track).name)].push_back(part);
    }

    Table table;
    table.columns = {{"name", "Plot", Unit::None, true},
                     {"count", "Count", Unit::Count},
                     {"min", "Min"},
                     {"max", "Max"},
                     {"mean", "Mean"},
                     {"last", "Last"}};
    for (auto& [name, parts] : byName) {
        std::ranges::sort(parts, {}, &Summary::end);
        Summary all;
        for (const Summary& part : parts)
            all.extend(part);
        table.rows.push_back(
            {{std::string{name}, all.count, all.min, all.max, all.sum / double(all.count), all.last},
             selection});
    }
    addNotes(table, data, selection, Role::Plot,
             "This program has no plots. Call DWELL_PLOT(\"name\", value) to follow a number over time.");
    return table;
}

Table messagesTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    return listMessages(data, selection, SIZE_MAX, stop);
}

Table firstMessagesTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    return listMessages(data, selection, MostFirstMessages, stop);
}

} // namespace dwell
