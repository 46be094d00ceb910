#pragma once

#include "core/operators/spans/Distribution.h"

namespace dwell {

// An exact distribution that is asked for its figures after each of many small additions. A Distribution
// would have to be sorted anew each time.
class GrowingDistribution {
public:
    // The durations must be distinct and ascending.
    void add(std::span<const DurationCount> durations);

    std::int64_t count() const { return m_count; }
    Nanos total() const { return Nanos(m_sum); }
    Distribution whole() const;

    // These need a distribution that is not empty.
    Nanos min() const { return m_pages.front().durations.front().duration; }
    Nanos max() const { return m_pages.back().last; }
    double mean() const { return double(static_cast<long double>(m_sum) / m_count); }
    double deviation() const; // of the population
    Nanos quantile(int perMille) const;

private:
    struct Page {
        Nanos last = 0;
        std::int64_t count = 0;
        std::vector<DurationCount> durations;
    };

    void split(std::size_t index);

    std::vector<Page> m_pages; // ascending
    std::int64_t m_count = 0;
    __uint128_t m_sum = 0;
    __uint128_t m_squares = 0;
};

} // namespace dwell
