#include "collectors/import/Formats.h"
#include "collectors/import/TraceInput.h"
#include "collectors/import/perfetto/Packets.h"
#include "collectors/import/perfetto/PerfettoCounters.h"
#include "collectors/import/perfetto/PerfettoKernel.h"
#include "collectors/import/perfetto/PerfettoTracks.h"
#include "collectors/import/perfetto/Protobuf.h"
#include "core/base/Error.h"

#include <fmt/core.h>

namespace dwell {
namespace {

constexpr std::size_t MostSequences = 100'000;

struct Packet {
    explicit Packet(std::string_view bytes)
    {
        constexpr std::uint64_t ClearsState = 1;
        constexpr std::uint64_t NeedsState = 2;
        forEachField(bytes, [this](const ProtoField& field) {
            using enum PacketField;
            switch (PacketField(field.number)) {
            case Timestamp: timestamp = field.value; break;
            case ClockId: clock = std::uint32_t(field.value); break;
            case SequenceId: sequence = std::uint32_t(field.value); break;
            case MachineId: machine = field.value; break;
            case IsAfterLoss: isAfterLoss = field.value != 0; break;
            case IsStateCleared: clearsState = clearsState || field.value != 0; break;
            case SequenceFlags:
                clearsState = clearsState || (field.value & ClearsState) != 0;
                needsState = (field.value & NeedsState) != 0;
                break;
            case InternedData: interned = field.bytes; break;
            case Defaults: defaults = field; break;
            default:
                if (field.hasBytes)
                    data = field;
            }
        });
    }

    ProtoField data;
    ProtoField defaults;
    std::string_view interned;
    std::optional<std::uint64_t> timestamp;
    std::uint64_t machine = 0;
    std::uint32_t clock = 0;
    std::uint32_t sequence = 0;
    bool isAfterLoss = false;
    bool clearsState = false;
    bool needsState = false;
};

class Reader {
public:
    Reader(TraceInput& input, ImportContext& context) : m_input{input}, m_context{context} {}

    void read()
    {
        constexpr double ReadingShare = 0.6;
        m_input.beginStage(ReadingShare);
        readPackets();
        m_system.finish();
        m_tracks.finish();
        m_events.finish(m_input, m_kernel, ReadingShare);
        m_counters.finish();
    }

private:
    void readPackets()
    {
        for (std::string_view bytes; !(bytes = m_input.peek(PacketHead::Longest)).empty();) {
            const std::optional<PacketHead> head = packetHeadAt(bytes);
            if (head && head->packetSize <= LargestPacket) {
                const std::size_t size = head->size + head->packetSize;
                bytes = m_input.peek(size);
                if (bytes.size() >= size) {
                    add(bytes.substr(head->size, head->packetSize), false);
                    m_input.skip(size);
                    continue;
                }
            } else if (bytes.size() >= PacketHead::Longest) {
                m_context.session().addNote(fmt::format("The trace is damaged at byte {}, or has a packet of "
                                                        "more than {} there. The rest is left out.",
                                                        formatCount(m_input.position()),
                                                        formatBytes(LargestPacket)));
            }
            m_context.markCut();
            return;
        }
    }

    void addPacked(const ProtoField& field)
    {
        bool isSound = unpackPackets(PacketField(field.number), field.bytes, m_unpacked);
        m_input.countUnpacked(m_unpacked.size());
        for (std::string_view rest = m_unpacked; !rest.empty();) {
            const std::optional<PacketHead> head = packetHeadAt(rest);
            if (!head || head->packetSize > rest.size() - head->size) {
                isSound = false;
                break;
            }
            add(rest.substr(head->size, head->packetSize), true);
            rest.remove_prefix(head->size + head->packetSize);
        }
        if (isSound)
            return;
        m_context.skip("damaged packets");
        for (auto& [id, sequence] : m_sequences)
            noteLoss(sequence);
    }

    void noteLoss(Sequence& sequence)
    {
        sequence.isStateKnown = false;
        m_tracks.noteLoss(sequence);
        if (std::exchange(sequence.hasKernelEvents, false))
            m_system.noteLoss();
    }

    void add(std::string_view bytes, bool wasPacked)
    {
        try {
            const Packet packet{bytes};
            const auto kind = PacketField(packet.data.number);
            if (packet.machine != 0)
                m_context.skip("packets of other machines");
            else if ((kind == PacketField::Deflated || kind == PacketField::Zstd) && !wasPacked)
                addPacked(packet.data);
            else
                add(packet);
        } catch (const protozero::exception&) {
            m_context.skip("damaged packets");
        }
    }

    void add(const Packet& packet)
    {
        Sequence& sequence = m_sequences[packet.sequence];
        if (m_sequences.size() > MostSequences)
            throw Error{fmt::format("the trace has more than {} writers", formatCount(MostSequences)),
                        "import a shorter part of it"};
        if (packet.isAfterLoss)
            noteLoss(sequence);
        if (packet.clearsState) {
            sequence.state = {};
            sequence.isStateKnown = true;
        }
        if (packet.needsState && !sequence.isStateKnown) {
            m_context.skip("packets that depend on lost ones");
            return;
        }
        if (packet.defaults)
            sequence.setDefaults(packet.defaults.bytes);
        if (!packet.interned.empty())
            sequence.intern(packet.interned);
        if (PacketField(packet.data.number) == PacketField::ClockSnapshot) {
            m_clocks.addSnapshot(packet.data.bytes, sequence.clocks);
            return;
        }
        std::optional<Nanos> time;
        if (packet.timestamp)
            time = m_clocks.convert(packet.clock != 0 ? packet.clock : sequence.state.defaultClock,
                                    *packet.timestamp, sequence.clocks);
        if (packet.data)
            addData(packet.data, time, sequence);
    }

    // Returns whether any of it is of use.
    bool addPolled(const ProtoField& data, Nanos time)
    {
        if (PacketField(data.number) == PacketField::ProcessStats)
            return m_counters.addProcessStats(data.bytes, time);
        if (PacketField(data.number) == PacketField::GpuCounters)
            return m_counters.addGpuCounters(data.bytes, time);
        const bool hasFrequencies = m_system.addSystemStats(data.bytes, time);
        return m_counters.addMachineMemory(data.bytes, time) || hasFrequencies;
    }

    void addData(const ProtoField& data, std::optional<Nanos> time, Sequence& sequence)
    {
        using enum PacketField;
        switch (PacketField(data.number)) {
        case FtraceEvents:
            sequence.hasKernelEvents = true;
            m_system.addBundle(data.bytes);
            break;
        case ProcessTree: m_system.addProcessTree(data.bytes); break;
        case SystemInfo: m_system.addSystemInfo(data.bytes); break;
        case SystemStats:
        case ProcessStats:
        case GpuCounters:
            if (time < 0 || time > ImportContext::LatestTime || !addPolled(data, *time))
                m_context.skip(skippedKindOf(data.number));
            break;
        case TrackDescriptor: m_tracks.describeTrack(data.bytes); break;
        case ProcessDescriptor: m_tracks.describeProcess(data.bytes); break;
        case ThreadDescriptor: m_tracks.describeThread(data.bytes, sequence); break;
        case TrackEvent: m_tracks.addEvent(data.bytes, time, sequence); break;
        case PerfSample: m_tracks.addSample(data.bytes, time, sequence); break;
        default:
            if (const std::string kind = skippedKindOf(data.number); !kind.empty())
                m_context.skip(kind);
        }
    }

    TraceInput& m_input;
    ImportContext& m_context;
    PerfettoClocks m_clocks;
    KernelBuilder m_kernel{m_context};
    TrackEvents m_events{m_context};
    PerfettoKernel m_system{m_context, m_kernel, m_clocks};
    PerfettoTracks m_tracks{m_context, m_events, m_clocks};
    PerfettoCounters m_counters{m_context, m_events};
    std::unordered_map<std::uint32_t, Sequence> m_sequences;
    std::string m_unpacked;
};

bool isPacked(const ProtoField& field)
{
    return (PacketField(field.number) == PacketField::Deflated && field.bytes.starts_with('\x78')) ||
           (PacketField(field.number) == PacketField::Zstd && field.bytes.starts_with("\x28\xb5\x2f\xfd"));
}

// Whether it has what other protobuf messages are unlikely to. Throws if it is no packet.
bool isTelling(std::string_view bytes)
{
    using enum PacketField;
    const Packet packet{bytes};
    const auto kind = PacketField(packet.data.number);
    if (isPacked(packet.data))
        return true;
    if (kind != FtraceEvents && kind != ProcessTree && kind != ClockSnapshot && kind != TrackEvent &&
        kind != TrackDescriptor)
        return packet.sequence != 0 && packet.data.number > std::uint32_t(SequenceFlags) &&
               skippedKindOf(packet.data.number).empty();
    const ProtoFields<4> data{packet.data.bytes};
    if (packet.sequence != 0 || (kind == TrackEvent && packet.timestamp))
        return !packet.data.bytes.empty();
    if (kind == TrackDescriptor)
        return data[1].value != 0;
    enum { Cpu = 1, Event, Compact = 4 };
    enum { EventTime = 1 };
    return kind == FtraceEvents && !data[Cpu].hasBytes &&
           ((data[Cpu] && data[Compact].hasBytes) ||
            ProtoFields<EventTime>{data[Event].bytes}[EventTime].value != 0);
}

// For a first packet that is longer than what a recognizer sees.
bool beginsTellingly(std::string_view bytes)
{
    const auto number = std::uint32_t(takeVarint(bytes) >> 3);
    takeVarint(bytes);
    return isPacked({number, true, 0, bytes}) ||
           (PacketField(number) == PacketField::FtraceEvents && bytes.size() > 2 && bytes[0] == '\x08' &&
            bytes[2] == '\x12');
}

} // namespace

// The format has no magic number, so its first packets must be sound, and one of them telling.
bool isPerfettoTrace(std::string_view start)
{
    constexpr int EnoughPackets = 4;
    bool hasTelling = false;
    try {
        for (int count = 0;
             start.size() > (hasTelling ? PacketHead::Longest : 0) && (!hasTelling || count < EnoughPackets);
             ++count) {
            const std::optional<PacketHead> head = packetHeadAt(start);
            if (!head || head->packetSize > LargestPacket)
                return false;
            start.remove_prefix(head->size);
            if (head->packetSize > start.size())
                return hasTelling || beginsTellingly(start);
            hasTelling = isTelling(start.substr(0, head->packetSize)) || hasTelling;
            start.remove_prefix(head->packetSize);
        }
    } catch (const protozero::exception&) {
        return false;
    }
    return hasTelling;
}

void importPerfettoTrace(TraceInput& input, ImportContext& context)
{
    Reader{input, context}.read();
}

} // namespace dwell
