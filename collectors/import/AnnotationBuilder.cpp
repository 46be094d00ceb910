#include "collectors/import/AnnotationBuilder.h"

#include <cmath>

namespace dwell {

AnnotationBuilder::ThreadTracks& AnnotationBuilder::tracksOf(ThreadId thread)
{
    if (indexOf(thread) >= m_threads.size())
        m_threads.resize(indexOf(thread) + 1);
    return m_threads[indexOf(thread)];
}

void AnnotationBuilder::beginZone(ThreadId thread, Nanos time, NameId name)
{
    ThreadTracks& tracks = tracksOf(thread);
    if (!tracks.zones) {
        SessionBuilder& session = m_context.session();
        tracks.zones.emplace(session, session.addTrack({.role = Role::Zones, .thread = thread}));
    }
    if (tracks.open.size() < DeepestZone) {
        tracks.open.push_back({time, time, name});
        return;
    }
    ++tracks.tooDeep;
    m_context.skip("zones nested too deep");
}

void AnnotationBuilder::endZone(ThreadId thread, Nanos time)
{
    ThreadTracks& tracks = tracksOf(thread);
    if (tracks.tooDeep > 0) {
        --tracks.tooDeep;
    } else if (tracks.open.empty()) {
        m_context.skip("zone ends without a beginning");
    } else {
        const Event zone = tracks.open.back();
        tracks.open.pop_back();
        tracks.zones->add(int(tracks.open.size()), zone.start, std::max(time, zone.start), zone.name);
    }
}

void AnnotationBuilder::abandonZones(ThreadId thread, Nanos time)
{
    ThreadTracks& tracks = tracksOf(thread);
    tracks.tooDeep = 0;
    for (; !tracks.open.empty(); tracks.open.pop_back()) {
        Event& zone = tracks.open.back();
        zone.end = std::max(time, zone.start);
        if (!tracks.zones->addUnfinished(int(tracks.open.size()) - 1, zone))
            m_context.skip("unfinished zones");
    }
}

void AnnotationBuilder::addMessage(ThreadId thread, Nanos time, std::string_view text)
{
    constexpr std::string_view Ellipsis = "…";
    ThreadTracks& tracks = tracksOf(thread);
    if (tracks.messages == nullptr) {
        SessionBuilder& session = m_context.session();
        tracks.messages = &session.lane(
            session.addTrack({.role = Role::Messages, .shape = Shape::Marks, .thread = thread}));
    }
    // Chrome's and Perfetto's come cut, with their mark.
    if (text.size() > ImportContext::LongestText + Ellipsis.size())
        tracks.messages->append({time, time},
                                std::string{text.substr(0, ImportContext::LongestText)}.append(Ellipsis));
    else
        tracks.messages->append({time, time}, text);
}

void AnnotationBuilder::addCounter(ProcessId process, Nanos time, NameId name, double value)
{
    if (!std::isfinite(value)) {
        m_context.skip("counter values that are no numbers");
        return;
    }
    const Track track{.role = Role::Plot, .shape = Shape::Levels, .process = process, .name = name};
    SeriesBuilder& series = m_counters.try_emplace({process, name}, m_context.session(), track).first->second;
    series.addLevel(time, value);
    series.release(time);
}

void AnnotationBuilder::addStamp(const Stamp& stamp)
{
    m_requests.add(stamp);
    if (++m_stampCount % ChunkSize == 0)
        m_requests.release(stamp.time);
}

void AnnotationBuilder::finish(Nanos end)
{
    for (std::size_t index = 0; index < m_threads.size(); ++index) {
        if (!m_threads[index].zones)
            continue;
        abandonZones(ThreadId(index), m_context.session().thread(ThreadId(index)).end.value_or(end));
        m_threads[index].zones->setOpen({});
    }
    m_requests.finish(end);
}

} // namespace dwell
