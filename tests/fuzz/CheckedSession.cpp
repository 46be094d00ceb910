#include "tests/fuzz/CheckedSession.h"

#include "core/base/Error.h"
#include "core/base/Text.h"
#include "core/lanes/Snapshot.h"
#include "core/model/Frequencies.h"
#include "core/model/References.h"
#include "storage/codec/ChunkCodec.h"
#include "tests/fuzz/Targets.h"

#include <cmath>

namespace dwell::fuzz {
namespace {

template <typename Id, typename Row>
void replaceRows(std::vector<Row>& rows, const std::vector<std::pair<Id, Row>>& changes)
{
    for (const auto& [id, row] : changes) {
        rows.resize(std::max(rows.size(), indexOf(id) + 1));
        rows[indexOf(id)] = row;
    }
}

template <typename Row>
void addRows(std::vector<Row>& rows, const std::vector<Row>& more)
{
    rows.insert(rows.end(), more.begin(), more.end());
}

void expectText(std::string_view text)
{
    expect(toValidUtf8(text) == text, "stored text is UTF-8");
}

// What Dwell has written itself must not be refused.
void expectNoError(const auto& action)
{
    try {
        action();
    } catch (const Error& error) {
        throw std::logic_error{error.what()};
    }
}

} // namespace

void expectStorable(const Events& events)
{
    expect(!events.isEmpty() && events.size() <= ChunkSize, "a chunk has 1 to ChunkSize events");
    Events copy;
    expectNoError([&] { copy = decodeChunk(encodeChunk(events), ~std::size_t{0}); });
    expect(copy.size() == events.size(), "the codec keeps every event");
    for (std::size_t index = 0; index < events.size(); ++index) {
        const Event event = events[index];
        expect(event.start <= event.end && (index == 0 || events.ends[index - 1] <= event.start),
               "events follow each other");
        expect(event.childTime >= 0 && event.selfTime() >= 0, "children fit into their zone");
        expect(copy[index] == event && copy.text(index) == events.text(index), "the codec keeps an event");
        for (std::size_t column = 0; column < events.fields.size(); ++column)
            expect(copy.field(column, index) == events.field(column, index), "the codec keeps a field");
    }
}

void CheckedSession::append(LaneId lane, const Track&, Events events)
{
    expectStorable(events);
    m_uncommitted.emplace_back(lane, std::move(events));
}

void CheckedSession::expectSound(const Track& track, const Events& events) const
{
    const std::size_t nameCount = m_catalog.names.size();
    const Reference reference = referenceInValue(track);
    const std::size_t valueCount = reference == Reference::Stack    ? m_stacks.nodes.size()
                                   : reference == Reference::Thread ? m_catalog.threads.size()
                                                                    : MostCpus;
    expect(events.ends.back() <= m_catalog.info.range.end, "events end within the session");
    for (std::size_t index = 0; index < events.size(); ++index) {
        const Event event = events[index];
        expect(indexOf(event.name) < nameCount && indexOf(event.tag) < nameCount, "an event's names exist");
        expectText(events.text(index));
        if (event.value == NoValue)
            continue;
        expect(reference == Reference::None || std::size_t(event.value) < valueCount,
               "an event's stack, thread or CPU exists");
        expect(track.shape != Shape::Levels || std::isfinite(toLevel(event.value)), "a level is finite");
    }
}

void CheckedSession::commit(CatalogChanges changes)
{
    m_catalog.info = std::move(changes.info);
    replaceRows(m_catalog.processes, changes.processes);
    replaceRows(m_catalog.threads, changes.threads);
    addRows(m_catalog.names, changes.names);
    addRows(m_catalog.tracks, changes.tracks);
    addRows(m_catalog.lanes, changes.lanes);
    addRows(m_catalog.gaps, changes.gaps);
    m_stacks.append(std::move(changes.stacks));
    for (auto& [track, spans] : changes.openSpans)
        m_openSpans[track] = std::move(spans);
    m_catalog.openSpans.clear();
    for (const auto& [track, spans] : m_openSpans)
        addRows(m_catalog.openSpans, spans);

    expect(m_stacks.nodes.empty() || m_stacks.isSound(), "the stacks are sound");
    std::ranges::for_each(changes.names, expectText);
    for (const Gap& gap : changes.gaps)
        expect(gap.lostEvents >= 0 && gap.range.begin <= gap.range.end, "a gap is not negative");
    for (const auto& [id, events] : std::exchange(m_uncommitted, {})) {
        Lane& lane = m_catalog.lanes.at(indexOf(id));
        const Track& track = m_catalog.tracks.at(indexOf(lane.track));
        expect(lane.total.count == 0 || lane.total.end <= events.starts.front(), "chunks follow each other");
        expectSound(track, events);
        lane.total.extend(summaryOf(events, 0, events.size(), track.shape));
    }
    expectNoError([&] { return Snapshot{m_catalog, nullptr}; });
}

} // namespace dwell::fuzz
