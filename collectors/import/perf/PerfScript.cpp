#include "collectors/import/perf/PerfScript.h"

#include "collectors/import/TraceInput.h"
#include "collectors/import/perf/Words.h"
#include "collectors/import/tracks/Decimals.h"

namespace dwell {
namespace {

using namespace eventtext;

constexpr std::int64_t LargestPeriod = std::int64_t{1} << 44; // so that sums cannot overflow
constexpr std::string_view RecordPrefix = "PERF_RECORD_";

// "sched:sched_switch" is one, and "cycles:ppp" is not.
bool isTracepoint(std::string_view event)
{
    const std::size_t colon = event.find(':');
    return colon != std::string_view::npos &&
           event.find_first_not_of("ukhIGHpPSDWebR", colon + 1) != std::string_view::npos;
}

// Each kind of core has a counter of its own, as in "cpu_atom/cycles/P", but they make one profile.
std::string_view withoutKindOfCore(std::string_view event)
{
    std::string_view rest = event;
    const auto unit = takeUntil(rest, "/");
    return unit && (unit->starts_with("cpu_") || unit->starts_with("arm")) ? takeUntil(rest, '/') : event;
}

bool isRecord(const PerfHead& head)
{
    return head.event.starts_with(RecordPrefix) ||
           (head.event.empty() && head.rest.starts_with(RecordPrefix));
}

bool isFrameWithModule(std::string_view text)
{
    const std::optional<PerfFrame> frame = parsePerfFrame(text);
    return frame && (frame->isInlined || !frame->module.empty());
}

} // namespace

void PerfScript::read(TraceInput& text)
{
    while (const std::optional<std::string_view> line = text.nextLine()) {
        if (text.isLineUnterminated()) {
            refuseCarriageReturns(*line, text.name());
            readLastLine(*line, text.isCut());
        } else {
            readLine(*line);
        }
    }
    endSample();
}

void PerfScript::readLine(std::string_view line)
{
    if (trimmed(line).empty())
        return;
    if (line.starts_with('#')) {
        readComment(line);
        return;
    }
    // Frames begin with a tab, unless the text has been through an editor.
    std::optional<PerfFrame> frame = line.starts_with('\t') && m_sample ? parsePerfFrame(line) : std::nullopt;
    if (const std::optional<PerfHead> head = frame ? std::nullopt : parsePerfHead(line);
        head && (head->time || !m_now)) {
        endSample();
        begin(*head);
        return;
    }
    if (m_sample && !frame)
        frame = parsePerfFrame(line);
    if (frame) {
        addFrame(*frame);
    } else if (m_sample && m_depth > 0 && isBlank(line.front())) {
        if (const PerfSource source = parsePerfSource(line); !m_isTooDeep) {
            Frame& last = m_frames[m_depth - 1];
            last.file = source.file;
            last.line = source.line;
            last.isInlined = last.isInlined || source.isInlined;
        }
    } else if (m_hasHeads) { // what comes before them is a title
        m_context.skip("unreadable lines");
    }
}

// It may be whole, and only lack its line break.
void PerfScript::readLastLine(std::string_view line, bool isKnownToBeCut)
{
    const std::optional<PerfHead> head = line.starts_with('\t') ? std::nullopt : parsePerfHead(line);
    const bool isSourceLine = !head && line.starts_with("  ") && parsePerfSource(line).line > 0;
    const bool isWhole =
        head && isTracepoint(head->event) ? !head->rest.empty()
        : m_hasModules ? isSourceLine || line.starts_with('#') || isFrameWithModule(head ? head->rest : line)
                       : !head || !head->rest.empty();
    if (isWhole && !isKnownToBeCut) {
        readLine(line);
        return;
    }
    m_context.markCut();
    if (line.starts_with('\t') && m_depth == 0)
        m_sample.reset();
    endSample(line.starts_with('\t') ? StackId::Truncated : StackId::Empty);
}

void PerfScript::readComment(std::string_view line)
{
    line.remove_prefix(1);
    const std::string_view key = trimmed(takeUntil(line, ':'));
    const std::string_view value = trimmed(line).substr(0, TrackEvents::LongestText);
    SessionInfo& info = m_context.session().info();
    if (key == "os release")
        info.facts["kernel"] = value;
    else if (key == "cpudesc")
        info.facts["cpu_model"] = value;
    else if (key == "cmdline")
        info.facts["trace_command"] = value;
    else if (key == "nrcpus online")
        m_kernel.setCpuCount(parseWhole<int>(value).value_or(0));
    else if (key == "time of first sample")
        m_announced.begin = std::clamp<Nanos>(parseScaled(value, 9).value_or(0), 0, Forever);
    else if (key == "time of last sample")
        m_announced.end = std::clamp<Nanos>(parseScaled(value, 9).value_or(0), 0, Forever);
}

double PerfScript::shareOfTime() const
{
    if (m_announced.isEmpty())
        return 0;
    return double(std::clamp(m_now.value_or(0), m_announced.begin, m_announced.end) - m_announced.begin) /
           double(m_announced.length());
}

void PerfScript::readRecord(const PerfHead& head)
{
    std::string_view text = head.event.empty() ? head.rest : head.event;
    if (!take(text, "PERF_RECORD_LOST lost ") || !head.time) {
        const std::size_t end = text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_2");
        m_context.skip(text.substr(0, std::min<std::size_t>(end, 40)));
        return;
    }
    const auto last = m_lastTimes.find(head.cpu.value_or(-1));
    const Nanos since =
        std::min(last != m_lastTimes.end() ? last->second : m_now.value_or(*head.time), *head.time);
    const std::int64_t count = std::min(takeDigits(text).value_or(0), LargestPeriod);
    if (!m_tracepoints.addLoss(head.cpu, since, count))
        m_context.session().addGap({Source::Import, {}, {since, *head.time}, GapReason::BufferFull, count});
}

// With one id, perf prints the thread's.
OriginId PerfScript::originOf(const PerfHead& head)
{
    int tid = head.tid.value_or(-1);
    if (tid < 0) {
        auto spare = m_spareIds.find(head.name);
        tid = (spare != m_spareIds.end() ? spare : m_spareIds.emplace(head.name, m_events.spareId()).first)
                  ->second;
    }
    const OriginId origin = m_events.threadOrigin(head.pid >= 0 ? *head.pid : tid, tid);
    // perf writes ":123" where it does not know the name.
    if (std::string& name = m_events[origin].name;
        name != head.name && (name.empty() || !head.name.starts_with(':')))
        name = head.name.substr(0, TrackEvents::LongestText);
    return origin;
}

NameId PerfScript::countedBy(const PerfHead& head)
{
    const std::string_view event = withoutKindOfCore(head.event).substr(0, TrackEvents::LongestText);
    if (event.empty())
        return m_context.intern(head.period ? "events" : "samples");
    if (!head.period)
        return m_context.intern(std::string{event} + " samples");
    // Two clocks would count the same time twice.
    if (m_timeEvent.empty() && (event.starts_with("cpu-clock") || event.starts_with("task-clock")))
        m_timeEvent = event;
    return event == m_timeEvent ? NameId::None : m_context.intern(event);
}

void PerfScript::begin(const PerfHead& head)
{
    m_hasHeads = true;
    m_context.countEvent();
    if (head.time > ImportContext::LatestTime || head.period > LargestPeriod) {
        m_context.skip("damaged samples");
        return;
    }
    if (isRecord(head)) {
        readRecord(head);
        return;
    }
    m_lacksTimes = m_lacksTimes || !head.time;
    if (head.time)
        m_now = m_lastTimes[head.cpu.value_or(-1)] = *head.time;
    m_sample = {originOf(head), head.time.value_or(0), head.period.value_or(1), countedBy(head),
                isTracepoint(head.event)};
    if (m_sample->isTracepoint) {
        m_tracepoints.add(head);
    } else if (const std::optional<PerfFrame> frame = parsePerfFrame(head.rest)) {
        addFrame(*frame);
        m_isHeadFrame = true;
    }
}

void PerfScript::addFrame(const PerfFrame& frame)
{
    // Above a call chain, that was the address of some data.
    if (std::exchange(m_isHeadFrame, false))
        m_depth = 0;
    m_isTooDeep = m_depth == DeepestImportedStack;
    if (m_isTooDeep)
        return;
    m_hasModules = m_hasModules || !frame.module.empty();
    Frame& kept = m_depth < m_frames.size() ? m_frames[m_depth] : m_frames.emplace_back();
    ++m_depth;
    kept.address = frame.address;
    kept.function = frame.function.substr(0, NamedFrames::LongestName);
    kept.module = frame.module.substr(0, NamedFrames::LongestName);
    kept.file.clear();
    kept.line = 0;
    kept.isInlined = frame.isInlined;
}

void PerfScript::endSample(StackId root)
{
    const std::optional<Sample> sample = std::exchange(m_sample, std::nullopt);
    std::size_t depth = std::exchange(m_depth, 0);
    StackId stack = std::exchange(m_isTooDeep, false) ? StackId::Truncated : root;
    m_isHeadFrame = false;
    if (!sample)
        return;
    if (sample->isTracepoint)
        m_tracepoints.end(depth > 0);
    if (depth == 0 && sample->isTracepoint)
        return;
    if (depth == 0)
        stack = m_events.stacks().push(stack, SiteId::Unknown);
    while (depth > 0) {
        const Frame& outer = m_frames[depth - 1];
        m_site.clear();
        do {
            const Frame& frame = m_frames[--depth];
            m_site.push_back({frame.function, frame.file, frame.line});
        } while (depth > 0 && m_frames[depth - 1].isInlined && m_frames[depth - 1].address == outer.address);
        stack = m_events.stacks().push(stack, m_sites.siteOf(outer.module, m_site));
    }
    m_events.addSample(sample->origin, sample->time, stack, sample->weight, sample->counted);
}

void PerfScript::finish(TraceInput& input)
{
    if (m_lacksTimes)
        m_context.session().addNote(
            "The samples have no times, so they all stand at the start. To keep the times, add "
            "'-F +time' to 'perf script'.");
    m_tracepoints.finish();
    m_events.finish(input, m_kernel, ReadingShare);
}

bool isPerfScript(std::string_view start)
{
    constexpr int MostTitleLines = 5;
    std::optional<PerfHead> head;
    for (int count = 0; count < MostTitleLines && !start.empty();) {
        const std::string_view line = takeUntil(start, '\n');
        if (line.starts_with("# captured on") || (head && isFrameWithModule(line)))
            return true;
        if (line.starts_with('#') || trimmed(line).empty())
            continue;
        if (head && head->time && line.starts_with('\t') && parsePerfFrame(line))
            return true;
        head = parsePerfHead(line);
        if (head && (isFrameWithModule(head->rest) || (head->time && head->tid >= -1 &&
                                                       (isRecord(*head) || isTracepoint(head->event) ||
                                                        (head->period && !head->event.empty())))))
            return true;
        ++count;
    }
    return false;
}

void importPerfScript(TraceInput& input, ImportContext& context)
{
    PerfScript script{context};
    input.beginStage(PerfScript::ReadingShare);
    script.read(input);
    script.finish(input);
}

} // namespace dwell
