#pragma once

#include "core/builders/SessionBuilder.h"
#include "core/builders/StackBuilder.h"
#include "core/lanes/Remains.h"
#include "core/merge/Alignment.h"
#include "core/model/References.h"

namespace dwell {

// The stacks of all inputs, with what they have in common stored once.
struct MergedStacks {
    StackBuilder builder;
    std::unordered_map<std::string, SiteId> sites;

    SiteId siteLike(Site site);
};

// Turns the times and ids of one input into those of the merged session.
class Translation {
public:
    // Adds the input's names.
    Translation(const Snapshot& data, const MergeInput& input, SessionBuilder& session);

    void addProcessesAndThreads(ProcessId firstProcess, ThreadId firstThread);
    // In place of that, where an earlier translation has added them.
    void setFirstThread(ThreadId id) { m_firstThread = id; }
    void addStacks(MergedStacks& merged);

    Nanos of(Nanos time) const { return time + m_input.shift; }
    TimeRange of(TimeRange range) const;
    NameId of(NameId name) const
    {
        return indexOf(name) < m_names.size() ? m_names[indexOf(name)] : NameId::None;
    }
    ProcessId of(ProcessId id) const { return ProcessId(indexOf(id) + indexOf(m_firstProcess)); }
    ThreadId of(ThreadId id) const { return ThreadId(indexOf(id) + indexOf(m_firstThread)); }
    Track of(Track track) const;
    OpenSpan of(OpenSpan span) const;

    // Events of one of the input's tracks.
    Events of(const Track& track, Events events) const;
    Outline of(const Track& track, Outline outline) const;
    Remains of(const Track& track, Remains remains) const;

private:
    Value of(Value value, Reference reference) const;
    Nanos onMetricGrid(Nanos time) const;

    const Snapshot& m_data;
    const MergeInput& m_input;
    SessionBuilder& m_session;
    std::vector<NameId> m_names;
    std::vector<StackId> m_stacks;
    ProcessId m_firstProcess{};
    ThreadId m_firstThread{};
};

} // namespace dwell
