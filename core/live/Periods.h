#pragma once

#include "core/lanes/Snapshot.h"

namespace dwell {

// Cuts a session into consecutive periods, whose length follows the session's own setting. A new length
// applies at once: the period in progress then ends at its next multiple.
class Periods {
public:
    // A `length` takes the place of the session's setting from here on.
    void setLength(std::optional<Nanos> length) { m_length = length; }
    // Makes the period that reaches `time` the last. If the recording ends within `slack` of that, the last
    // period takes in the rest.
    void endAt(Nanos time, Nanos slack);

    // Adds the periods that this later snapshot completes and, if the recording is over, what is left.
    void follow(const Snapshot& data);

    bool isOver() const { return m_isOver; }
    std::size_t count() const { return m_ends.size(); }
    TimeRange operator[](std::size_t index) const
    {
        return {index == 0 ? m_begin : m_ends[index - 1], m_ends[index]};
    }

private:
    std::optional<Nanos> m_length;
    Nanos m_begin = 0;
    Nanos m_limit = Forever;
    Nanos m_slack = 0;
    bool m_isOver = false;
    std::vector<Nanos> m_ends;
};

} // namespace dwell
