#include "collectors/import/Formats.h"
#include "collectors/import/TraceInput.h"
#include "collectors/import/kernel/DatPages.h"
#include "collectors/import/kernel/EventText.h"
#include "collectors/import/kernel/EventTypes.h"
#include "collectors/import/kernel/KernelBuilder.h"
#include "core/base/Error.h"
#include "core/model/Imports.h"

#include <numeric>

namespace dwell {
namespace {

using namespace eventtext;
using Kind = KernelEvent::Kind;

bool isNumber(const std::optional<DatField>& field)
{
    return field && std::has_single_bit(field->size) && field->size <= 8;
}

// Turns records into events, by the formats that the file describes.
class RecordDecoder {
public:
    RecordDecoder(const DatFile& file, const DatHeader& header, ImportContext& context)
        : m_file{file}, m_context{context}
    {
        for (std::string_view format : header.eventFormats) {
            const auto id = findInteger(format, "ID");
            if (id < 0 || id > UINT16_MAX || !take(format, "name:"))
                continue;
            m_layouts.resize(std::max(m_layouts.size(), std::size_t(*id) + 1));
            m_layouts[std::size_t(*id)].format = format;
        }
    }

    // Returns false if the record is too short for its fields, or of no known type.
    bool decode(std::string_view record, KernelEvent& event, std::string_view& marker)
    {
        const std::size_t id = record.size() < 2 ? m_layouts.size() : m_file.wordAt<std::uint16_t>(record);
        if (id >= m_layouts.size() || m_layouts[id].format.empty())
            return false;
        Layout& layout = m_layouts[id];
        if (layout.eventName == NameId::None)
            prepare(layout);
        if (layout.type == nullptr) {
            event.subjectName = layout.eventName;
            return true;
        }
        if (record.size() < layout.leastSize)
            return false;
        event.kind = layout.type->kind;
        event.tid = int(numberIn(record, *layout.tid));
        event.subject = layout.subject ? int(numberIn(record, *layout.subject)) : event.tid;
        event.value = layout.value ? numberIn(record, *layout.value) : layout.type->fixedValue;
        if (layout.upperLimit)
            event.value = KernelEvent::limitsOf(event.value, numberIn(record, *layout.upperLimit));
        if (layout.flags)
            event.context = KernelEvent::contextOf(std::uint64_t(numberIn(record, *layout.flags)));
        if (layout.name)
            event.name = nameIn(record, *layout.name, event.tid);
        if (event.kind == Kind::Marker)
            marker = textIn(record, *layout.subjectName);
        else if (layout.subjectName)
            event.subjectName = nameIn(record, *layout.subjectName, event.subject);
        return true;
    }

private:
    struct Layout {
        std::string_view format;         // from the event's name on
        NameId eventName = NameId::None; // until the first record
        const EventType* type = nullptr; // null if it is of no use, or lacks a field
        std::size_t leastSize = 0;
        std::optional<DatField> tid, flags, name, subject, subjectName, value, upperLimit;
    };

    struct ThreadName {
        std::array<char, 16> bytes{};
        NameId name = NameId::None;
    };

    // A thread's name is nearly always the one that it had last time.
    NameId nameIn(std::string_view record, const DatField& field, int tid)
    {
        ThreadName& last = m_lastNames[std::size_t(tid) % m_lastNames.size()];
        if (field.size != last.bytes.size())
            return m_context.intern(textIn(record, field));
        if (std::memcmp(last.bytes.data(), &record[field.offset], last.bytes.size()) != 0) {
            std::memcpy(last.bytes.data(), &record[field.offset], last.bytes.size());
            last.name = m_context.intern(textIn(record, field));
        }
        return last.name;
    }

    void prepare(Layout& layout)
    {
        std::string_view rest = layout.format;
        const std::string_view name = takeWord(rest);
        layout.eventName = m_context.intern(name.empty() ? "unnamed" : name);
        const EventType* type = findEventType(name);
        if (type == nullptr)
            return;
        const auto find = [&](std::optional<DatField>& field, std::string_view key, bool isText = false) {
            if (key.empty())
                return true;
            const auto found = findDatField(layout.format, key);
            if (isText ? found && (found->place == DatField::Place::Inline || found->size == 4)
                       : isNumber(found)) {
                field = found;
                layout.leastSize = std::max(layout.leastSize, found->offset + found->size);
            }
            return field.has_value();
        };
        const bool isSwitch = type->kind == Kind::Switch;
        find(layout.flags, "common_flags");
        if (find(layout.tid, isSwitch ? "prev_pid" : "common_pid") &&
            find(layout.name, isSwitch ? "prev_comm" : "", true) &&
            (find(layout.subject, type->subject) || type->kind == Kind::Rename) &&
            find(layout.subjectName, type->kind == Kind::Marker ? "buf" : type->subjectName, true) &&
            find(layout.value, type->value) && find(layout.upperLimit, type->upperLimit))
            layout.type = type;
    }

    std::int64_t numberIn(std::string_view record, const DatField& field) const
    {
        const std::uint64_t number = m_file.numberAt(record.substr(field.offset), field.size);
        const std::size_t unused = field.isSigned ? 64 - 8 * field.size : 0;
        return std::int64_t(number << unused) >> unused;
    }

    std::string_view textIn(std::string_view record, const DatField& field) const
    {
        std::size_t offset = field.offset;
        std::size_t size = field.size == 0 ? record.size() : field.size;
        if (field.place != DatField::Place::Inline) {
            const auto place = m_file.wordAt<std::uint32_t>(record.substr(offset));
            offset =
                (place & UINT16_MAX) + (field.place == DatField::Place::FromField ? offset + field.size : 0);
            size = place >> 16;
        }
        const std::string_view text = record.substr(std::min(offset, record.size()), size);
        return text.substr(0, text.find('\0'));
    }

    const DatFile& m_file;
    ImportContext& m_context;
    std::vector<Layout> m_layouts; // by id
    std::array<ThreadName, 1024> m_lastNames;
};

// Which of several times is the earliest, and the first of equals. Unlike a heap, it takes no branch that
// depends on them, and those of CPUs are as good as random.
class Tournament {
public:
    void add(Nanos time) { m_times.push_back(time); }
    void start()
    {
        m_times.resize(std::bit_ceil(m_times.size()), Forever);
        m_winners.resize(2 * m_times.size());
        std::iota(m_winners.begin() + std::ssize(m_times), m_winners.end(), 0);
        for (std::size_t match = m_times.size() - 1; match > 0; --match)
            play(match);
    }

    std::size_t earliest() const { return m_winners[1]; }
    Nanos time() const { return m_times[earliest()]; }
    void replace(Nanos time)
    {
        m_times[earliest()] = time;
        for (std::size_t match = (m_times.size() + earliest()) / 2; match > 0; match /= 2)
            play(match);
    }

private:
    void play(std::size_t match)
    {
        const bool rightWins = m_times[m_winners[2 * match + 1]] < m_times[m_winners[2 * match]];
        m_winners[match] = m_winners[2 * match + std::size_t{rightWins}];
    }

    std::vector<Nanos> m_times;
    std::vector<std::size_t> m_winners; // a tree from 1, whose leaves are the places in m_times
};

// Hands the records of all streams to the builder, in order of time.
class StreamMerger {
public:
    StreamMerger(const DatFile& file, const DatHeader& header, ImportContext& context, KernelBuilder& builder)
        : m_file{file},
          m_header{header},
          m_context{context},
          m_builder{builder},
          m_decoder{file, header, context}
    {
    }

    void run(TraceInput& input)
    {
        const auto commit = findDatField(m_header.pageFormat, "commit");
        if (!isNumber(commit) || commit->offset != 8)
            throw Error{
                input.name() + " is a trace.dat, but its description of pages is missing or damaged",
                "copy it again; if it is from a kernel before 2.6.31, import 'trace-cmd report' of it"};
        for (const DatStream& stream : m_header.streams) {
            m_streams.emplace_back(m_file, stream, *commit);
            m_turns.add(advance(m_streams.back()));
        }
        m_turns.start();
        for (std::size_t count = 1; m_turns.time() != Forever; ++count) {
            const Nanos time = m_turns.time();
            DatPages& stream = m_streams[m_turns.earliest()];
            KernelEvent event{.time = time, .cpu = stream.cpu()};
            if (std::string_view marker; m_decoder.decode(stream.record(), event, marker))
                m_builder.add(event, marker);
            else
                m_context.skip("damaged records");
            m_turns.replace(advance(stream));
            if (count % 32'768 == 0)
                input.report(shareRead());
        }
    }

private:
    // Returns the time of its next record, or Forever.
    Nanos advance(DatPages& stream)
    {
        bool hasMore = stream.next();
        std::optional<std::int64_t> loss = stream.loss();
        for (; hasMore && !timeOf(stream); hasMore = stream.next())
            loss = -1;
        // The builder's time is that of this stream's last event, since nothing has come between.
        if (loss)
            m_builder.add({.time = -Forever, .value = *loss, .cpu = stream.cpu(), .kind = Kind::Lost});
        if (loss == -1)
            m_context.markCut();
        return hasMore ? *timeOf(stream) : Forever;
    }

    // None if it cannot be.
    std::optional<Nanos> timeOf(const DatPages& stream) const
    {
        std::uint64_t ticks = stream.timestamp();
        if (const std::uint64_t multiplier = m_header.multiplier; multiplier != 0)
            ticks = ((ticks & UINT32_MAX) * multiplier >> m_header.shift) +
                    ((ticks >> 32) * multiplier << (32 - m_header.shift));
        const auto time = Nanos(ticks + std::uint64_t(m_header.timeOffset));
        return time >= -ImportContext::LatestTime && time <= ImportContext::LatestTime ? std::optional{time}
                                                                                       : std::nullopt;
    }

    double shareRead() const
    {
        double read = 0;
        for (const DatPages& stream : m_streams)
            read += double(stream.bytesRead());
        return std::min(read / double(m_file.size), 1.0);
    }

    const DatFile& m_file;
    const DatHeader& m_header;
    ImportContext& m_context;
    KernelBuilder& m_builder;
    RecordDecoder m_decoder;
    std::deque<DatPages> m_streams;
    Tournament m_turns;
};

void describeMachine(const DatHeader& header, ImportContext& context, KernelBuilder& builder)
{
    builder.setCpuCount(header.cpuCount);
    for (std::string_view lines = header.threadNames; auto line = takeUntil(lines, "\n");) {
        if (const auto tid = takeId(*line); tid && take(*line, " ") && *line != "<...>")
            builder.describeThread(*tid, 0, *line);
    }
    auto& facts = context.session().info().facts;
    // The second word is the host's name, which a session does not hold.
    if (std::string_view uname = header.uname; !takeWord(uname).empty() && !takeWord(uname).empty())
        facts["kernel"] = takeWord(uname);
    for (const std::string_view tickClock : {"counter", "uptime", "x86-tsc", "ppc-tb"}) {
        if (header.clock == tickClock && header.multiplier == 0)
            facts[TickClockFact] = tickClock;
    }
}

// The CPUs that were not found are missing. If their number is lost too, it is taken to be one.
void noteMissingIndex(const DatHeader& header, ImportContext& context, KernelBuilder& builder)
{
    context.markCut();
    context.session().addNote("The index at the file's end is missing, so CPUs are numbered in the order of "
                              "their data, which leaves out any that logged nothing.");
    const auto found = int(header.streams.size());
    for (int cpu = found; cpu < (header.cpuCount > 0 ? header.cpuCount : found + 1); ++cpu)
        builder.add({.time = -Forever, .value = -1, .cpu = cpu, .kind = Kind::Lost});
}

} // namespace

bool isTraceDat(std::string_view start)
{
    return start.starts_with("\x17\x08\x44tracing");
}

void importTraceDat(TraceInput& input, ImportContext& context)
{
    DatFile file{input.plainFile()};
    file.size = ::lseek(file.descriptor, 0, SEEK_END);
    const DatHeader header = readDatHeader(file, input.name());
    KernelBuilder builder{context};
    describeMachine(header, context, builder);
    if (header.lacksIndex)
        noteMissingIndex(header, context, builder);
    StreamMerger{file, header, context, builder}.run(input);
    builder.finish(input);
    if (header.isOnWallClock && context.hasEvents())
        context.session().info().wallClockStart = context.window().begin;
}

} // namespace dwell
