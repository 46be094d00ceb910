#pragma once

#include "core/lanes/LaneStore.h"

#include <span>

namespace dwell {

// The nearest rank, counted from 1: 990 is p99. Whole numbers keep rounding from moving it.
inline std::int64_t rankOf(int perMille, std::int64_t count)
{
    return (count * perMille + 999) / 1000;
}
Nanos durationAt(std::span<const DurationCount> ascending, std::int64_t rank);

// An exact distribution of durations. Spans that fit into T nanoseconds have at most sqrt(2T) distinct
// durations, which keeps it small. Copies share their durations.
class Distribution {
public:
    Distribution() = default;
    // The durations must be distinct and ascending.
    explicit Distribution(std::vector<DurationCount> durations);

    std::span<const DurationCount> durations() const { return m_durations; }
    std::size_t byteSize() const { return m_durations.size_bytes(); }
    std::int64_t count() const { return m_count; }
    bool isEmpty() const { return m_count == 0; }

    // These need a distribution that is not empty.
    Nanos min() const { return m_durations.front().duration; }
    Nanos max() const { return m_durations.back().duration; }
    double mean() const;
    double deviation() const; // of the population
    Nanos quantile(int perMille) const { return durationAt(m_durations, rankOf(perMille, m_count)); }

    // How many last at least range.begin and less than range.end.
    std::int64_t countIn(TimeRange range) const;

private:
    std::shared_ptr<const std::vector<DurationCount>> m_owner;
    std::span<const DurationCount> m_durations;
    std::int64_t m_count = 0;
};

template <typename Item>
std::size_t bytesWithDistributions(const std::vector<Item>& items)
{
    std::size_t bytes = 0;
    for (const Item& item : items)
        bytes += sizeof item + item.distribution.byteSize();
    return bytes;
}

// Collects a Distribution in one pass.
class DurationCounter {
public:
    void add(Nanos duration, std::int64_t count = 1)
    {
        if (DurationCount& home = m_slots[homeOf(duration)]; home.duration == duration) [[likely]]
            home.count += count;
        else
            addElsewhere(duration, count);
    }
    // For thousands of counters that take turns, or millions of different durations, which would miss the
    // cache each time. They wait in a list, and are counted many at once.
    void addLater(Nanos duration)
    {
        if (m_waiting.size() == m_waiting.capacity() || std::uint64_t(duration) > UINT32_MAX) [[unlikely]]
            makeRoomFor(duration);
        else
            m_waiting.push_back(std::uint32_t(duration));
    }
    void add(const DurationCounter& other);
    void add(DurationCounter&& other);

    // Without those that wait.
    std::size_t distinctCount() const { return m_used; }
    std::vector<DurationCount> sorted() const;

private:
    static constexpr Nanos Free = -1;

    std::size_t homeOf(Nanos duration) const
    {
        return std::size_t((std::uint64_t(duration) * 0x9e3779b97f4a7c15) >> m_shift);
    }
    void addElsewhere(Nanos duration, std::int64_t count);
    void grow();
    void makeRoomFor(Nanos duration);
    void countWaitingIfMany();

    std::vector<DurationCount> m_slots = std::vector<DurationCount>(2, {Free}); // open addressing
    std::vector<std::uint32_t> m_waiting;
    std::size_t m_used = 0;
    int m_shift = 63;
};

enum class Binning { Linear, Logarithmic };

struct Bin {
    TimeRange durations;
    std::int64_t count = 0;
};

// At most `binCount` adjacent bins from the minimum to the maximum.
std::vector<Bin> histogramOf(const Distribution& distribution, Binning binning, int binCount);

} // namespace dwell
