#include "core/builders/MemoryBuilder.h"

#include "core/model/PlotUnits.h"

namespace dwell {

MemoryBuilder::MemoryBuilder(SessionBuilder& builder, ProcessId process, std::string_view pool)
{
    const std::string title = pool.empty() ? "memory in use" : "memory: " + std::string{pool};
    const NameId name = builder.intern(title);
    setPlotUnit(builder.info(), title, Unit::Bytes);
    m_lane = &builder.lane(
        builder.addTrack({.role = Role::Plot, .shape = Shape::Levels, .process = process, .name = name}));
}

void MemoryBuilder::release(Nanos time)
{
    if (!std::ranges::is_sorted(m_waiting, {}, &Change::time))
        std::ranges::stable_sort(m_waiting, {}, &Change::time);
    std::size_t place = 0;
    for (; place < m_waiting.size() && m_waiting[place].time < time; ++place) {
        breakTie(place);
        apply(m_waiting[place]);
    }
    m_waiting.erase(m_waiting.begin(), m_waiting.begin() + std::ptrdiff_t(place));
}

// On a coarse clock, two threads can pass a block on within one tick. Only one order makes sense then.
void MemoryBuilder::breakTie(std::size_t place)
{
    Change& change = m_waiting[place];
    for (std::size_t later = place + 1; later < m_waiting.size() && m_waiting[later].time == change.time;
         ++later) {
        Change& other = m_waiting[later];
        if (other.address != change.address || other.thread == change.thread || other.action == change.action)
            continue;
        if ((change.action == Action::Allocate) == (m_sizes.find({change.address}) != nullptr))
            std::swap(change, other);
        return;
    }
}

void MemoryBuilder::apply(const Change& change)
{
    if (change.action == Action::Discard) {
        m_sizes.clear();
        m_bytes = 0;
    } else if (change.action == Action::Allocate && change.address != 0) {
        m_bytes += change.size - std::exchange(m_sizes[{change.address}], change.size);
    } else if (const std::uint64_t* size = m_sizes.find({change.address})) {
        m_bytes -= *size;
        m_sizes.erase({change.address});
    } else {
        return;
    }
    m_lane->addLevel(change.time, double(m_bytes));
}

} // namespace dwell
