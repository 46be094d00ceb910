// The blocks of a session, as they are inside zstd's frame: its checksum would turn nearly every change away.
// The first letter of an input chooses the kind.
#include "core/lanes/Outlines.h"
#include "storage/codec/ChunkCodec.h"
#include "storage/codec/Compression.h"
#include "storage/codec/TreeCodec.h"
#include "tests/fuzz/CheckedSession.h"
#include "tests/fuzz/Targets.h"

namespace dwell::fuzz {
namespace {

constexpr std::size_t NameCount = 100;

void readChunk(ByteView plain)
{
    const Events events = decodeChunk(compress(plain), NameCount);
    expectStorable(events);
    expect(outlineOf(events, Shape::Spans).total.count == std::ssize(events.starts), "an outline has all");
}

Blob packed(const Page& page)
{
    Blob bytes;
    for (const Outline& outline : page)
        packOutline(bytes, outline, Shape::Levels);
    return bytes;
}

void readPage(ByteView plain)
{
    const Page page = unpackPage(plain);
    Nanos time = -Forever;
    for (const Outline& outline : page) {
        expect(!outline.cells.empty(), "an outline has cells");
        for (const Summary& cell : outline.cells) {
            expect(time <= cell.start && cell.count > 0, "cells follow each other, and have events");
            expect(cell.longest <= cell.busy && cell.busy <= cell.range().length(), "events fit their cell");
            time = cell.end;
        }
    }
    const Blob bytes = packed(page);
    expect(packed(unpackPage(bytes)) == bytes, "the codec keeps a page");
}

void expectAscending(const std::vector<DurationCount>& durations)
{
    expect(std::ranges::is_sorted(durations, {}, &DurationCount::duration), "durations ascend");
}

void readDigest(ByteView plain)
{
    const Digest digest = decodeDigest(compress(plain), NameCount);
    const Digest copy = decodeDigest(encodeDigest(digest), NameCount);
    expect(copy.entries.size() == digest.entries.size(), "the codec keeps a digest");
    for (std::size_t index = 0; const Digest::Entry& entry : digest.entries) {
        expectAscending(entry.durations);
        expect(indexOf(entry.name) < NameCount && copy.entries[index++].durations == entry.durations,
               "the codec keeps a digest's durations");
    }
}

void readCohorts(ByteView plain)
{
    const std::vector<Cohort> cohorts = decodeCohorts(compress(plain), NameCount);
    const std::vector<Cohort> copy = decodeCohorts(encodeCohorts(cohorts), NameCount);
    expect(copy.size() == cohorts.size(), "the codec keeps the remains");
    for (std::size_t index = 0; const Cohort& cohort : cohorts) {
        const Cohort& other = copy[index++];
        expectAscending(cohort.durations);
        expect(other.likeness == cohort.likeness && other.figures == cohort.figures &&
                   other.durations == cohort.durations,
               "the codec keeps a cohort");
    }
}

std::string storedSeed(char kind, ByteView plain)
{
    return kind + std::string{plain.begin(), plain.end()};
}

} // namespace

bool readStored(std::string_view input)
{
    if (input.empty())
        return false;
    const Blob plain{input.begin() + 1, input.end()};
    switch (input.front()) {
    case 'p': readPage(plain); break;
    case 'd': readDigest(plain); break;
    case 'r': readCohorts(plain); break;
    default: readChunk(plain); break;
    }
    return true;
}

Inputs storedSeeds()
{
    Events spans;
    Events levels;
    Blob page;
    for (Nanos index = 0; index < 40; ++index) {
        const Nanos start = index * index * index * 10;
        spans.append({start, start + index * 10, NameId(index % 3), NameId(index % 2), index, index << index},
                     index % 9 == 0 ? "text" : "");
        levels.append({.start = start, .end = start, .value = fromLevel(double(index) / 3)});
    }
    spans.fields = {{1, -2, 3}, {}, {fromLevel(4), NoValue, fromLevel(-9)}};
    for (const std::size_t first : {0, 20}) {
        packOutline(page,
                    outlineFromCells({summaryOf(levels, first, first + 1, Shape::Levels),
                                      summaryOf(spans, first + 1, first + 20, Shape::Amounts)}),
                    Shape::Levels);
    }
    const std::vector<DurationCount> durations{{10, 2}, {30, 1}, {7000, 4}};
    const std::vector<Cohort> cohorts{{{NameId{1}, NameId{2}, 3, 4, 5}, MetricFigures::of(-6), durations},
                                      {}};
    return {storedSeed('c', decompress(encodeChunk(spans))), storedSeed('c', decompress(encodeChunk(levels))),
            storedSeed('p', page),
            storedSeed(
                'd', decompress(encodeDigest({14, {{NameId{1}, 5, durations}, {NameId{2}, 6, durations}}}))),
            storedSeed('r', decompress(encodeCohorts(cohorts)))};
}

} // namespace dwell::fuzz
