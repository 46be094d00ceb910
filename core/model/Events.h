#pragma once

#include "core/base/Time.h"
#include "core/model/Ids.h"

#include <bit>
#include <limits>
#include <string>
#include <vector>

namespace dwell {

// An integer, except on Levels tracks, where it holds the bits of a double.
using Value = std::int64_t;
constexpr Value NoValue = std::numeric_limits<Value>::min();

constexpr Value fromLevel(double level)
{
    // The bits of -0.0 are those of NoValue.
    return level == 0 ? 0 : std::bit_cast<Value>(level);
}

constexpr double toLevel(Value value)
{
    return std::bit_cast<double>(value);
}

// A span, or a point when start == end.
struct Event {
    Nanos start = 0;
    Nanos end = 0;
    NameId name = NameId::None;
    NameId tag = NameId::None;
    Nanos childTime = 0; // spent in the zones directly inside it
    Value value = NoValue;

    Nanos duration() const { return end - start; }
    Nanos selfTime() const { return duration() - childTime; }
    TimeRange range() const { return {start, end}; }
    bool operator==(const Event&) const = default;
};

// Consecutive events of one lane, by column. They never overlap, so starts and ends are both sorted.
// The columns after the third may stop early, where the rest would be defaults; read them through the
// accessors.
struct Events {
    std::vector<Nanos> starts;
    std::vector<Nanos> ends;
    std::vector<NameId> names;
    std::vector<Nanos> childTimes;
    std::vector<Value> values;
    std::vector<NameId> tags;
    std::vector<std::string> texts;
    std::vector<std::vector<Value>> fields; // more integer columns, for roles that have them

    std::size_t size() const { return starts.size(); }
    bool isEmpty() const { return starts.empty(); }

    Nanos duration(std::size_t index) const { return ends[index] - starts[index]; }
    Nanos childTime(std::size_t index) const { return index < childTimes.size() ? childTimes[index] : 0; }
    Value value(std::size_t index) const { return index < values.size() ? values[index] : NoValue; }
    NameId tag(std::size_t index) const { return index < tags.size() ? tags[index] : NameId::None; }
    std::string_view text(std::size_t index) const
    {
        return index < texts.size() ? std::string_view{texts[index]} : std::string_view{};
    }

    Value field(std::size_t column, std::size_t index) const
    {
        return column < fields.size() && index < fields[column].size() ? fields[column][index] : 0;
    }

    Event operator[](std::size_t index) const
    {
        return {starts[index], ends[index], names[index], tag(index), childTime(index), value(index)};
    }

    void append(const Event& event, std::string_view text = {});
    void append(const Events& later);
    void truncate(std::size_t count);
    std::size_t byteSize() const;
};

} // namespace dwell
