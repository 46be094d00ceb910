#include "collectors/import/perfetto/PerfettoTracks.h"

#include "collectors/import/kernel/EventText.h"
#include "collectors/import/perfetto/Protobuf.h"
#include "collectors/symbols/elf/Fields.h"
#include "core/base/Text.h"
#include "core/model/PlotUnits.h"
#include "core/model/TraceCategories.h"

#include <fmt/format.h>

namespace dwell {
namespace {

enum EventField : std::uint32_t {
    DeltaMicroseconds = 1,
    CategoryId = 3,
    Annotation = 4,
    Legacy = 6,
    Type = 9,
    InternedName = 10,
    TrackUuid = 11,
    ExtraValues = 12,
    AbsoluteMicroseconds = 16,
    LogMessage = 21,
    Category = 22,
    Name = 23,
    CounterValue = 30,
    ExtraTracks = 31,
    RealCounterValue = 44,
    ExtraRealTracks = 45,
    ExtraRealValues = 46,
};

enum EventType : std::uint64_t { SliceBegin = 1, SliceEnd, Instant, Counter };

std::vector<std::uint64_t> varintsOf(std::string_view message, std::uint32_t number)
{
    std::vector<std::uint64_t> values;
    forEachField(message, [&](const ProtoField& field) {
        if (field.number == number)
            forEachVarint(field, [&](std::uint64_t value) { values.push_back(value); });
    });
    return values;
}

} // namespace

struct PerfettoTracks::Fields {
    std::uint64_t type = 0;
    std::optional<std::uint64_t> track;
    std::string_view name;
    NameId knownName = NameId::None;
    std::string_view category;
    std::uint64_t categoryId = 0;
    std::string_view legacy;
    double value = 0;
    bool hasExtraCounters = false;
};

int PerfettoTracks::globalPid()
{
    if (!m_globalPid)
        m_events.nameProcess(m_globalPid.emplace(m_events.spareId()), "Global tracks");
    return *m_globalPid;
}

PerfettoTracks::Track& PerfettoTracks::trackOf(std::uint64_t uuid)
{
    const auto [entry, isNew] = m_tracks.try_emplace(uuid);
    if (isNew)
        entry->second.origin = m_events.addOrigin({});
    return entry->second;
}

int PerfettoTracks::describeProcess(std::string_view descriptor)
{
    enum { Pid = 1, ProcessName = 6 };
    const ProtoFields<ProcessName> process{descriptor};
    if (process[ProcessName])
        m_events.nameProcess(process[Pid].asInt(), process[ProcessName].bytes);
    return process[Pid].asInt();
}

OriginId PerfettoTracks::threadOf(std::string_view descriptor)
{
    enum { Pid = 1, Tid, ThreadName = 5 };
    const ProtoFields<ThreadName> thread{descriptor};
    const OriginId origin = m_events.threadOrigin(thread[Pid].asInt(), thread[Tid].asInt());
    if (!thread[ThreadName].bytes.empty())
        m_events[origin].name = thread[ThreadName].bytes.substr(0, TrackEvents::LongestText);
    return origin;
}

void PerfettoTracks::describeThread(std::string_view descriptor, Sequence& sequence)
{
    enum { ReferenceMicroseconds = 6 };
    sequence.state.thread = threadOf(descriptor);
    sequence.state.defaultOrigin.reset();
    sequence.state.microseconds = ProtoFields<ReferenceMicroseconds>{descriptor}[ReferenceMicroseconds].value;
}

void PerfettoTracks::describeTrack(std::string_view descriptor)
{
    enum { Uuid = 1, OwnName, OfProcess, OfThread, Parent, OfCounter = 8, StaticName = 10, AtraceName = 13 };
    const ProtoFields<AtraceName> fields{descriptor};
    const std::string_view name = fields[fields[OwnName]      ? OwnName
                                         : fields[StaticName] ? StaticName
                                                              : AtraceName]
                                      .bytes.substr(0, TrackEvents::LongestText);
    if (fields[OfThread] && !fields[OfCounter]) {
        const OriginId thread = threadOf(fields[OfThread].bytes);
        if (m_events[thread].name.empty())
            m_events[thread].name = name;
        // If events came first, they have an origin of their own.
        Track& track = m_tracks.try_emplace(fields[Uuid].value, Track{thread}).first->second;
        m_events[track.origin] = m_events[thread];
        track.hasOwner = true;
        return;
    }
    Track& track = trackOf(fields[Uuid].value);
    track.parent = fields[Parent].value;
    if (!name.empty())
        m_events[track.origin].name = name;
    if (fields[OfProcess]) {
        m_events[track.origin].pid = describeProcess(fields[OfProcess].bytes);
        track.hasOwner = true;
    }

    enum { Builtin = 1, CounterUnit = 3, Multiplier, IsIncremental };
    constexpr std::uint64_t InBytes = 3;
    const ProtoFields<IsIncremental> counter{fields[OfCounter].bytes};
    track.isThreadClock = counter[Builtin].value != 0;
    track.multiplier = counter[Multiplier].value != 0 ? double(counter[Multiplier].asSigned()) : 1;
    track.isIncremental = counter[IsIncremental].value != 0;
    if (counter[CounterUnit].value == InBytes)
        setPlotUnit(m_context.session().info(), toValidUtf8(name), Unit::Bytes);
}

void PerfettoTracks::addDetail(std::string_view annotation, Sequence& sequence, int depth)
{
    enum {
        KeyId = 1,
        Flag,
        Unsigned,
        Signed,
        Real,
        Text,
        Pointer,
        Json = 9,
        Key,
        Entries,
        Elements,
        TextId = 17
    };
    constexpr int Deepest = 8;
    if (m_details.size() > TrackEvents::LongestText || depth == Deepest)
        return;
    ProtoField value;
    forEachField(annotation, [&](const ProtoField& field) {
        if (field.number == KeyId || field.number == Key)
            m_details
                .append(field.number == Key ? field.bytes
                                            : sequence.find(Sequence::AnnotationNames, field.value))
                .append(": ");
        else
            value = field;
    });
    switch (value.number) {
    case Flag: m_details += value.value != 0 ? "true" : "false"; break;
    case Unsigned: m_details += fmt::format_int{value.value}.c_str(); break;
    case Signed: m_details += fmt::format_int{value.asSigned()}.c_str(); break;
    case Real: m_details += fmt::to_string(value.asDouble()); break;
    case Pointer: m_details += fmt::format("{:#x}", value.value); break;
    case Text:
    case Json: m_details += value.bytes; break;
    case TextId: m_details += sequence.find(Sequence::AnnotationStrings, value.value); break;
    case Entries:
    case Elements: {
        const char* separator = "";
        m_details += value.number == Entries ? '{' : '[';
        forEachField(annotation, [&](const ProtoField& field) {
            if (field.number == value.number) {
                m_details += std::exchange(separator, ", ");
                addDetail(field.bytes, sequence, depth + 1);
            }
        });
        m_details += value.number == Entries ? '}' : ']';
        break;
    }
    default: m_details += "…"; break;
    }
}

OriginId PerfettoTracks::originOf(const Fields& fields, Sequence& sequence)
{
    Sequence::Incremental& state = sequence.state;
    if (fields.track)
        return *sequence.origins.insert(trackOf(*fields.track).origin).first;
    if (!state.defaultOrigin)
        sequence.origins.insert(state.defaultOrigin.emplace(
            state.defaultTrack == 0 && state.thread ? *state.thread : trackOf(state.defaultTrack).origin));
    return *state.defaultOrigin;
}

void PerfettoTracks::addEvent(std::string_view event, std::optional<Nanos> time, Sequence& sequence)
{
    enum { BodyId = 2 };
    Fields fields;
    const auto startLine = [this] { m_details.append(m_details.empty() ? 0 : 1, '\n'); };
    const auto setTime = [&](std::uint64_t microseconds) {
        time = m_clocks.convert(PerfettoClocks::Monotonic, microseconds * Microsecond);
    };
    m_details.clear();
    forEachField(event, [&](const ProtoField& field) {
        switch (field.number) {
        case Type: fields.type = field.value; break;
        case TrackUuid: fields.track = field.value; break;
        case Name: fields.name = field.bytes; break;
        case InternedName:
            if (Sequence::Entry* entry = sequence.state.interned.find({Sequence::EventNames, field.value})) {
                fields.name = entry->text;
                fields.knownName = entry->name =
                    entry->name != NameId::None ? entry->name : m_events.nameOf(entry->text);
            }
            break;
        case Category: fields.category = field.bytes; break;
        case CategoryId: fields.categoryId = field.value; break;
        case Legacy: fields.legacy = field.bytes; break;
        case CounterValue: fields.value = double(field.asSigned()); break;
        case RealCounterValue: fields.value = field.asDouble(); break;
        case ExtraValues:
        case ExtraRealValues: fields.hasExtraCounters = true; break;
        case DeltaMicroseconds: setTime(sequence.state.microseconds += field.value); break;
        case AbsoluteMicroseconds: setTime(field.value); break;
        case Annotation:
            startLine();
            addDetail(field.bytes, sequence);
            break;
        case LogMessage:
            startLine();
            m_details += sequence.find(Sequence::LogBodies, ProtoFields<BodyId>{field.bytes}[BodyId].value);
            break;
        default: break;
        }
    });
    if (!time) {
        m_context.skip("track events without a time");
        return;
    }
    if (m_events.skips(fields.category))
        return;
    endLoss(sequence, *time);
    if (fields.hasExtraCounters)
        addExtraCounters(event, *time, sequence);
    if (fields.type == Counter) {
        addCounter(fields.track.value_or(sequence.state.defaultTrack), *time, fields.value, sequence);
        return;
    }
    const char phase = fields.type == SliceBegin ? 'B'
                       : fields.type == SliceEnd ? 'E'
                       : fields.type == Instant  ? 'i'
                                                 : 0;
    PhasedEvent phased{phase, originOf(fields, sequence), *time, {}, fields.name, m_details};
    phased.knownName = fields.knownName;
    if (!fields.legacy.empty())
        addLegacy(fields, phased, sequence);
    else if (phase == 0)
        m_context.skip("track events of other types");
    else
        m_events.add(phased);
}

void PerfettoTracks::addLegacy(const Fields& fields, PhasedEvent event, Sequence& sequence)
{
    enum { OwnName = 1, Phase, Duration, Id = 6, Scope, LocalId = 10, GlobalId, Pid = 18, Tid };
    const ProtoFields<Tid> legacy{fields.legacy};
    if (event.phase == 0)
        event.phase = char(legacy[Phase].value);
    if (event.name.empty())
        event.name = sequence.find(Sequence::EventNames, legacy[OwnName].value);
    if (legacy[Duration])
        event.duration = Nanos(legacy[Duration].value * Microsecond);
    if (legacy[Pid] || legacy[Tid]) {
        const int pid = legacy[Pid] ? legacy[Pid].asInt() : m_events[event.origin].pid;
        event.origin = m_events.threadOrigin(pid, legacy[Tid].asInt() > 0 ? legacy[Tid].asInt() : pid);
    }
    event.id = legacy[Id].value | legacy[LocalId].value | legacy[GlobalId].value;
    event.isGlobal = bool(legacy[GlobalId]);
    event.scope = PhasedEvent::scopeOf(
        fields.categoryId != 0 ? sequence.find(Sequence::Categories, fields.categoryId) : fields.category,
        legacy[Scope].bytes);
    if (constexpr std::string_view Step = "step: "; event.details.starts_with(Step))
        event.step = event.details.substr(Step.size(), event.details.find('\n') - Step.size());
    event.isFrame = fields.category == FrameCategory;
    if (fields.category == RequestCategory && event.details.starts_with(StepOfArgument))
        event.stepOf = event.details.substr(std::min(StepOfArgument.size() + 2, event.details.size()));

    if (event.phase != 'C' && event.phase != 'M')
        m_events.add(event);
    for (std::string_view lines = event.phase == 'C' ? event.details : ""; !lines.empty();) {
        std::string_view value = takeUntil(lines, '\n');
        const std::string_view series = eventtext::takeUntil(value, ": ").value_or("");
        m_events.addSeries(m_events[event.origin].pid, event.name, series, event.time, value);
    }
}

void PerfettoTracks::addCounter(std::uint64_t uuid, Nanos time, double value, Sequence& sequence)
{
    const Track& track = trackOf(uuid);
    if (track.isIncremental)
        value = sequence.state.counterTotals[uuid] += value;
    if (!track.isThreadClock)
        m_events.addCounter(track.origin, time, value * track.multiplier);
}

void PerfettoTracks::addExtraCounters(std::string_view event, Nanos time, Sequence& sequence)
{
    for (const auto& [tracksField, valuesField] :
         {std::pair{ExtraTracks, ExtraValues}, {ExtraRealTracks, ExtraRealValues}}) {
        std::vector<std::uint64_t> tracks = varintsOf(event, tracksField);
        if (tracks.empty())
            tracks = varintsOf(sequence.state.eventDefaults, tracksField);
        std::size_t index = 0;
        const auto take = [&](double value) {
            if (index < tracks.size())
                addCounter(tracks[index++], time, value, sequence);
        };
        forEachField(event, [&, wanted = valuesField](const ProtoField& field) {
            if (field.number == wanted && wanted == ExtraValues)
                forEachVarint(field, [&](std::uint64_t value) { take(double(std::int64_t(value))); });
            else if (field.number == wanted && !field.hasBytes)
                take(field.asDouble());
        });
    }
}

void PerfettoTracks::noteLoss(Sequence& sequence)
{
    sequence.isLosing = sequence.lastEventTime.has_value();
    sequence.state.defaultOrigin.reset();
    for (const OriginId origin : std::exchange(sequence.origins, {}))
        m_events.addLoss(origin, sequence.lastEventTime.value_or(0));
}

void PerfettoTracks::endLoss(Sequence& sequence, Nanos time)
{
    if (std::exchange(sequence.isLosing, false))
        m_context.session().addGap({Source::Import, {}, {*sequence.lastEventTime, time}});
    sequence.lastEventTime = time;
}

StackId PerfettoTracks::stackOf(std::uint64_t id, bool isTruncated, Sequence& sequence)
{
    enum { FrameIds = 2 };
    enum { FunctionName = 2, Mapping };
    enum { PathPartIds = 7 };
    const auto [entry, isNew] = sequence.state.stacks.try_emplace(
        id * 2 + (isTruncated ? 1 : 0), isTruncated ? StackId::Truncated : StackId::Empty);
    if (!isNew)
        return entry->second;
    const std::vector<std::uint64_t> frameIds = varintsOf(sequence.find(Sequence::CallStacks, id), FrameIds);
    if (frameIds.size() > DeepestImportedStack)
        entry->second = StackId::Truncated;
    for (const std::uint64_t frameId :
         std::span{frameIds}.last(std::min(frameIds.size(), DeepestImportedStack))) {
        const ProtoFields<Mapping> frame{sequence.find(Sequence::Frames, frameId)};
        std::string path;
        for (const std::uint64_t part :
             varintsOf(sequence.find(Sequence::Mappings, frame[Mapping].value), PathPartIds)) {
            if (path.size() < NamedFrames::LongestName)
                path.append("/").append(sequence.find(Sequence::PathParts, part));
        }
        const NamedFrame named{sequence.find(Sequence::FunctionNames, frame[FunctionName].value)};
        entry->second = m_events.stacks().push(entry->second, m_frames.siteOf(path, named));
    }
    return entry->second;
}

void PerfettoTracks::addSample(std::string_view sample, std::optional<Nanos> time, Sequence& sequence)
{
    enum { Pid = 2, Tid, Stack, UnwindError = 16, LostRecords, SkipReason };
    const ProtoFields<SkipReason> fields{sample};
    if (fields[LostRecords].value > 0)
        m_context.skip("samples that the kernel lost", std::uint32_t(fields[LostRecords].value));
    if (!fields[Tid])
        return;
    const StackId stack = stackOf(fields[Stack].value, fields[UnwindError].value > 1, sequence);
    if (stack == StackId::Empty || !time) {
        m_context.skip(time ? "samples without a stack" : "samples without a time");
        return;
    }
    endLoss(sequence, *time);
    const std::optional<Nanos> period = sequence.state.samplePeriod;
    m_events.addSample(m_events.threadOrigin(fields[Pid].asInt(), fields[Tid].asInt()), *time, stack,
                       period.value_or(1), period ? NameId::None : m_context.intern("samples"));
}

void PerfettoTracks::finish()
{
    constexpr int Deepest = 100;
    for (const auto& [uuid, track] : m_tracks) {
        if (track.hasOwner)
            continue;
        auto parent = m_tracks.find(uuid);
        for (int depth = 0; parent != m_tracks.end() && !parent->second.hasOwner; ++depth)
            parent = depth < Deepest && parent->second.parent != 0 ? m_tracks.find(parent->second.parent)
                                                                   : m_tracks.end();
        m_events[track.origin].pid =
            parent == m_tracks.end() ? globalPid() : m_events[parent->second.origin].pid;
    }
}

} // namespace dwell
