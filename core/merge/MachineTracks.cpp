#include "core/merge/MachineTracks.h"

#include "core/base/Error.h"
#include "core/merge/MergedInfo.h"
#include "core/model/Frequencies.h"

#include <cmath>

namespace dwell {
namespace {

constexpr Nanos TotalCpuInterval = 100 * Millisecond; // the recorder's

// The share of an amount that accrued before this time.
Value amountBefore(const Event& event, Nanos time)
{
    return time >= event.end
               ? event.value
               : std::llround(double(event.value) * double(time - event.start) / double(event.duration()));
}

// Their sums are exact, and only their timing is coarse.
Events amountsOf(const Outline& dropped)
{
    Events events;
    for (const Summary& cell : dropped.cells)
        events.append({.start = cell.start, .end = cell.end, .value = std::llround(cell.sum)});
    return events;
}

} // namespace

void MachineTracks::add(const Snapshot& data, const MergeInput& input, const Translation& translation,
                        const std::stop_token& stop)
{
    for (std::size_t index = 0; const Track& own : data.catalog().tracks) {
        const LaneId lane = data.lanesOf(TrackId(index++)).front();
        if (!takes(own) || (own.cpu && !keepsCpus(input)))
            continue;
        const OldEvents old{data, lane, translation};
        const auto forEachPart = [&](const auto& take) {
            const auto visit = [&](const Slice& slice) {
                throwIfStopped(stop);
                Events events = slice.events;
                events.truncate(slice.last);
                take(translation.of(own, std::move(events)));
            };
            scan(data, lane, {old.count(), data.lane(lane).total.count}, visit, Reuse::Unlikely);
            Events open;
            for (const Event& event : data.openSpansOf(lane))
                open.append(event);
            take(translation.of(own, std::move(open)));
        };
        if (own.role == Role::TotalCpu) {
            m_totalSource = own.source;
            const auto addEvents = [this](const Events& events) { addToTotal(events); };
            old.visit(addEvents, [&](int, const Outline& dropped) { addEvents(amountsOf(dropped)); });
            forEachPart(addEvents);
            continue;
        }

        Track track = translation.of(own);
        if (m_hasSeveralMachines && !own.cpu && own.name != NameId::None && !isMerged(input.info)) {
            const Part& part = input.parts.front();
            track.name =
                m_session.intern((part.host.empty() ? part.session : part.host) + ": " + data.name(own.name));
        }
        Joined& joined = m_joined[{input.machine, track.role, track.shape, track.cpu, track.name}];
        if (joined.lane == nullptr) {
            const auto [id, target] = m_tracks.add(track);
            joined.lane = &m_session.lane(id);
            old.copyTo(m_sink, target, track, stop);
        } else {
            if (joined.coveredUntil < input.range().begin)
                endRate(track.role, joined);
            joinOld(old, track, joined);
        }
        forEachPart([&](const Events& events) { join(events, track, joined); });
        joined.coveredUntil = std::max({joined.coveredUntil, input.range().end, joined.lane->lastEnd()});
    }
}

void MachineTracks::join(const Events& events, const Track& track, Joined& joined)
{
    const Nanos from = track.shape == Shape::Amounts ? joined.lane->lastEnd() : joined.coveredUntil;
    for (std::size_t index = 0; index < events.size(); ++index) {
        Event event = events[index];
        if (event.start < from) {
            if (event.end <= from)
                continue;
            if (track.shape == Shape::Amounts)
                event.value -= amountBefore(event, from);
            event.start = from;
        }
        joined.lane->appendWithFields(event, {events.field(0, index), events.field(1, index)});
    }
}

// Outlines and remains can only begin a lane. Further on, all but amounts are lost with their events.
void MachineTracks::joinOld(const OldEvents& old, const Track& track, Joined& joined)
{
    const auto onDropped = [&](int, const Outline& dropped) {
        const Summary& total = dropped.total;
        if (track.shape == Shape::Amounts) {
            join(amountsOf(dropped), track, joined);
        } else if (total.end > joined.coveredUntil) {
            const Nanos from = std::max(total.start, joined.coveredUntil);
            m_session.addGap({track.source, {}, {from, total.end}, GapReason::NotObserved, total.count});
            if (holdsRates(track.role))
                joined.lane->addLevel(from, UnknownRate);
        }
    };
    old.visit([&](const Events& events) { join(events, track, joined); }, onDropped);
}

void MachineTracks::addToTotal(const Events& events)
{
    // An interval that claims to last for years is damaged, and is not worth cutting up.
    constexpr std::int64_t MostCuts = 100'000;
    const Nanos origin = m_session.info().range.begin;
    for (std::size_t index = 0; index < events.size(); ++index) {
        const Event event = events[index];
        const std::int64_t first = std::max<Nanos>(event.start - origin, 0) / TotalCpuInterval;
        Value given = 0;
        for (std::int64_t interval = first; given != event.value; ++interval) {
            const Nanos end =
                interval - first < MostCuts ? origin + (interval + 1) * TotalCpuInterval : Forever;
            const Value untilEnd = amountBefore(event, end);
            m_totalCpu[interval] += untilEnd - std::exchange(given, untilEnd);
        }
    }
}

// A level would otherwise hold where nothing was watching.
void MachineTracks::endRate(Role role, const Joined& joined)
{
    if (holdsRates(role))
        joined.lane->addLevel(joined.coveredUntil, UnknownRate);
}

void MachineTracks::finish()
{
    const TimeRange range = m_session.info().range;
    for (const auto& [key, joined] : m_joined) {
        if (joined.coveredUntil < range.end)
            endRate(std::get<Role>(key), joined);
    }
    if (!m_totalSource)
        return;
    LaneWriter& total = m_session.lane(
        m_tracks.add({.role = Role::TotalCpu, .shape = Shape::Amounts, .source = *m_totalSource}).first);
    for (const auto& [interval, amount] : m_totalCpu) {
        const Nanos begin = range.begin + interval * TotalCpuInterval;
        total.addAmount({std::min(begin, range.end - 1), std::min(begin + TotalCpuInterval, range.end)},
                        amount);
    }
}

} // namespace dwell
