#pragma once

#include "core/builders/SessionBuilder.h"

namespace dwell {

// Writes one source's samples and waits, as Stacks.h describes them. Each thread's must come in order of
// time.
class SampleBuilder {
public:
    // `counted` is what the weights count, if it is not nanoseconds of CPU time.
    SampleBuilder(SessionBuilder& builder, Source source, NameId counted = NameId::None)
        : m_builder{builder}, m_source{source}, m_counted{counted}
    {
    }

    void addSample(ThreadId thread, Nanos time, StackId stack, std::int64_t weight, std::int64_t count = 1,
                   bool stayedAwake = false)
    {
        laneOf(thread, Role::Samples)
            .appendWithFields({.start = time, .end = time, .value = Value(stack)},
                              {weight, count - 1, stayedAwake ? 1 : 0});
    }
    void addWait(ThreadId thread, TimeRange range, StackId stack)
    {
        laneOf(thread, Role::Waits).append({.start = range.begin, .end = range.end, .value = Value(stack)});
    }

private:
    LaneWriter& laneOf(ThreadId thread, Role role);

    SessionBuilder& m_builder;
    Source m_source;
    NameId m_counted;
    std::vector<LaneWriter*> m_samples; // by thread
    std::vector<LaneWriter*> m_waits;
};

} // namespace dwell
