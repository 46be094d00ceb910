#include "storage/codec/TreeCodec.h"

#include "core/lanes/Outlines.h"
#include "storage/codec/Compression.h"

#include <numeric>

namespace dwell {
namespace {

// Writes and reads times as multiples of a step.
class Stepper {
public:
    explicit Stepper(Nanos step) : m_step{std::max<Nanos>(step, 1)}, m_most{std::uint64_t(Forever / m_step)}
    {
    }

    void put(Blob& bytes, Nanos time) const { putNumber(bytes, std::uint64_t(time / m_step)); }
    Nanos read(ByteReader& reader) const { return Nanos(reader.numberUpTo(m_most)) * m_step; }

private:
    Nanos m_step;
    std::uint64_t m_most;
};

void refine(Nanos& step, Nanos time)
{
    if (step == 0 || time % step != 0)
        step = std::gcd(step, time);
}

Nanos advance(Nanos time, Nanos by)
{
    if (time + by > Forever)
        throwDamaged("its index has an impossible time");
    return time + by;
}

// It follows what ended at `earliest`.
Outline unpackOutline(ByteReader& reader, Nanos earliest)
{
    std::vector<Summary> cells(reader.numberUpTo(MostCells));
    const bool withNumbers = reader.number() != 0;
    Nanos time = std::clamp(unzigzag(reader.number()), -Forever, Forever);
    const Stepper stepper{Nanos(reader.numberUpTo(Forever))};
    if (cells.empty() || time < earliest)
        throwDamaged("its index is out of order");
    for (Summary& cell : cells) {
        cell.start = advance(time, stepper.read(reader));
        cell.count = std::int64_t(reader.numberUpTo(Forever / MostCells));
        if (cell.count == 0)
            throwDamaged("its index has a stretch without events");
        cell.longestName = NameId(reader.number());
        cell.busy = cell.longest = stepper.read(reader);
        Nanos idle = 0;
        if (cell.count > 1) {
            cell.busy = advance(cell.longest, stepper.read(reader));
            idle = stepper.read(reader);
        }
        time = cell.end = advance(advance(cell.start, cell.busy), idle);
        if (withNumbers) {
            for (double* number : {&cell.min, &cell.max, &cell.sum, &cell.last})
                *number = reader.real();
        }
    }
    return outlineFromCells(std::move(cells));
}

void putDurations(Blob& bytes, std::span<const DurationCount> durations)
{
    Nanos step = 0;
    for (const DurationCount& each : durations)
        refine(step, each.duration);
    putNumber(bytes, durations.size());
    putNumber(bytes, std::uint64_t(step));
    const Stepper stepper{step};
    Nanos previous = 0;
    for (const auto [duration, count] : durations) {
        stepper.put(bytes, duration - previous);
        putNumber(bytes, std::uint64_t(count));
        previous = duration;
    }
}

// Takes their counts from `left`.
std::vector<DurationCount> readDurations(ByteReader& reader, std::uint64_t& left)
{
    std::vector<DurationCount> durations(
        reader.numberUpTo(std::min<std::uint64_t>(left, reader.bytesLeft())));
    const Stepper stepper{Nanos(reader.numberUpTo(Forever))};
    Nanos duration = 0;
    for (DurationCount& each : durations) {
        each.duration = duration = advance(duration, stepper.read(reader));
        each.count = std::int64_t(reader.numberUpTo(left));
        if (each.count == 0)
            throwDamaged("its index counts no events for a duration");
        left -= std::uint64_t(each.count);
    }
    return durations;
}

template <typename SomeCohort>
auto numbersOf(SomeCohort& cohort)
{
    return std::array{&cohort.likeness.kind, &cohort.likeness.value, &cohort.likeness.least,
                      &cohort.figures.count, &cohort.figures.sum,    &cohort.figures.min,
                      &cohort.figures.max};
}

} // namespace

void packOutline(Blob& page, const Outline& outline, Shape shape)
{
    Nanos step = 0;
    for (const Summary& cell : outline.cells) {
        for (const Nanos time :
             {cell.start - outline.total.start, cell.range().length(), cell.busy, cell.longest})
            refine(step, time);
    }
    putNumber(page, outline.cells.size());
    putNumber(page, hasNumbers(shape) ? 1 : 0);
    putNumber(page, zigzag(outline.total.start));
    putNumber(page, std::uint64_t(step));

    const Stepper stepper{step};
    Nanos time = outline.total.start;
    for (const Summary& cell : outline.cells) {
        stepper.put(page, cell.start - time);
        putNumber(page, std::uint64_t(cell.count));
        putNumber(page, indexOf(cell.longestName));
        stepper.put(page, cell.longest);
        if (cell.count > 1) {
            stepper.put(page, cell.busy - cell.longest);
            stepper.put(page, cell.range().length() - cell.busy);
        }
        time = cell.end;
        if (hasNumbers(shape)) {
            for (const double number : {cell.min, cell.max, cell.sum, cell.last})
                putReal(page, number);
        }
    }
}

Page unpackPage(ByteView page)
{
    Page children;
    for (ByteReader reader{page}; !reader.atEnd() && children.size() < FanOut;)
        children.push_back(unpackOutline(reader, children.empty() ? -Forever : children.back().total.end));
    return children;
}

Blob encodeDigest(const Digest& digest)
{
    Blob bytes;
    putNumber(bytes, std::uint64_t(digest.eventCount));
    putNumber(bytes, digest.entries.size());
    for (const Digest::Entry& entry : digest.entries) {
        putNumber(bytes, indexOf(entry.name));
        putNumber(bytes, std::uint64_t(entry.selfTime));
        putDurations(bytes, entry.durations);
    }
    return compress(bytes);
}

Digest decodeDigest(ByteView bytes, std::size_t nameCount)
{
    ByteReader reader{decompress(bytes)};
    Digest digest;
    digest.eventCount = std::int64_t(reader.numberUpTo(DigestSize));
    auto left = std::uint64_t(digest.eventCount);
    digest.entries.resize(reader.numberUpTo(left));
    for (Digest::Entry& entry : digest.entries) {
        entry.name = NameId(reader.numberUpTo(nameCount - 1));
        entry.selfTime = Nanos(reader.numberUpTo(Forever));
        entry.durations = readDurations(reader, left);
    }
    return digest;
}

Blob encodeCohorts(std::span<const Cohort> cohorts)
{
    Blob bytes;
    putNumber(bytes, cohorts.size());
    for (const Cohort& cohort : cohorts) {
        putNumber(bytes, indexOf(cohort.likeness.name));
        putNumber(bytes, indexOf(cohort.likeness.tag));
        for (const std::int64_t* number : numbersOf(cohort))
            putNumber(bytes, zigzag(*number));
        putDurations(bytes, cohort.durations);
    }
    return compress(bytes);
}

std::vector<Cohort> decodeCohorts(ByteView bytes, std::size_t nameCount)
{
    constexpr std::size_t SmallestCohort = 11;
    ByteReader reader{decompress(bytes)};
    std::vector<Cohort> cohorts(reader.numberUpTo(reader.bytesLeft() / SmallestCohort));
    auto left = std::uint64_t(Forever);
    for (Cohort& cohort : cohorts) {
        cohort.likeness.name = NameId(reader.numberUpTo(nameCount - 1));
        cohort.likeness.tag = NameId(reader.number());
        for (std::int64_t* number : numbersOf(cohort))
            *number = unzigzag(reader.number());
        cohort.durations = readDurations(reader, left);
    }
    return cohorts;
}

} // namespace dwell
