#include "core/merge/Translation.h"

#include "core/operators/remains/RemainsBuilder.h"

#include <fmt/core.h>

#include <ranges>

namespace dwell {

SiteId MergedStacks::siteLike(Site site)
{
    std::string key =
        fmt::format("{} {} {}", indexOf(site.module), site.address.value_or(-1), site.isSpinning);
    for (const Frame& frame : site.frames)
        key += fmt::format(";{} {} {}", indexOf(frame.function), indexOf(frame.file), frame.line);
    const auto [entry, isNew] = sites.try_emplace(std::move(key));
    if (isNew)
        entry->second = builder.addSite(std::move(site));
    return entry->second;
}

Translation::Translation(const Snapshot& data, const MergeInput& input, SessionBuilder& session)
    : m_data{data}, m_input{input}, m_session{session}
{
    m_names.reserve(data.catalog().names.size());
    for (const std::string& name : data.catalog().names)
        m_names.push_back(session.intern(name));
}

void Translation::addProcessesAndThreads(ProcessId firstProcess, ThreadId firstThread)
{
    m_firstProcess = firstProcess;
    m_firstThread = firstThread;
    // Nothing is known beyond its own recording, so what still ran then ends there.
    const auto confine = [this](auto& task) {
        const TimeRange life = of(TimeRange{task.start, task.end.value_or(Forever)});
        task.start = life.begin;
        task.end = life.end;
    };
    for (Process process : m_data.catalog().processes) {
        confine(process);
        if (process.parent)
            process.parent = of(*process.parent);
        if (!isMerged(m_input.info))
            process.name =
                describe(m_input.parts.front()) + (process.name.empty() ? "" : ": " + process.name);
        m_session.addProcess(std::move(process));
    }
    for (Thread thread : m_data.catalog().threads) {
        confine(thread);
        thread.process = of(thread.process);
        m_session.addThread(std::move(thread));
    }
}

void Translation::addStacks(MergedStacks& merged)
{
    StackBuilder& stacks = merged.builder;
    const std::shared_ptr<const StackTable> table = m_data.stacks();
    std::vector<ModuleId> modules{ModuleId::None};
    for (const Module& module : std::span{table->modules}.subspan(1))
        modules.push_back(stacks.module(module));
    std::vector<FileId> files;
    for (const std::string& path : table->files)
        files.push_back(stacks.file(path));
    std::vector<FunctionId> functions;
    for (const Function& function : table->functions)
        functions.push_back(
            stacks.function(modules[indexOf(function.module)], function.name, function.hasName));

    std::vector<SiteId> sites{SiteId::Unknown, SiteId::Truncated};
    for (Site site : table->sites | std::views::drop(sites.size())) {
        site.module = modules[indexOf(site.module)];
        for (Frame& frame : site.frames)
            frame = {functions[indexOf(frame.function)], files[indexOf(frame.file)], frame.line};
        sites.push_back(merged.siteLike(std::move(site)));
    }
    m_stacks = {StackId::Empty};
    for (const StackNode& node : std::span{table->nodes}.subspan(1))
        m_stacks.push_back(stacks.push(m_stacks[indexOf(node.caller)], sites[indexOf(node.site)]));
}

TimeRange Translation::of(TimeRange range) const
{
    const TimeRange own = m_data.range();
    const Nanos begin = std::clamp(range.begin, own.begin, own.end);
    return {of(begin), of(std::clamp(range.end, begin, own.end))};
}

Track Translation::of(Track track) const
{
    if (track.process)
        track.process = of(*track.process);
    if (track.thread)
        track.thread = of(*track.thread);
    if (track.cpu)
        *track.cpu += m_input.firstCpu;
    track.name = of(track.name);
    return track;
}

OpenSpan Translation::of(OpenSpan span) const
{
    const Track& track = m_data.track(span.track);
    Event& event = span.event;
    event.start = of(event.start);
    event.end = of(std::min(event.end, m_data.range().end));
    event.name = of(event.name);
    event.tag = track.role == Role::LockWaits ? NameId(of(Value(event.tag), Reference::ThreadPlusOne))
                                              : of(event.tag);
    event.value = of(event.value, referenceInValue(track));
    return span;
}

Value Translation::of(Value value, Reference reference) const
{
    const auto isThread = [this](std::uint64_t id) { return id < m_data.catalog().threads.size(); };
    switch (reference) {
    case Reference::None: break;
    case Reference::Stack:
        return std::uint64_t(value) < m_stacks.size() ? Value(m_stacks[std::size_t(value)]) : 0;
    case Reference::Thread: return isThread(std::uint64_t(value)) ? Value(of(ThreadId(value))) : NoValue;
    case Reference::ThreadPlusOne:
        return isThread(std::uint64_t(value) - 1) ? Value(of(ThreadId(value - 1))) + 1 : 0;
    case Reference::Cpu: return value >= 0 && value < Forever ? value + m_input.firstCpu : value;
    }
    return value;
}

Events Translation::of(const Track& track, Events events) const
{
    const auto translate = [this](auto& column, auto... how) {
        for (auto& item : column)
            item = of(item, how...);
    };
    translate(events.starts);
    translate(events.ends);
    translate(events.names);
    translate(events.tags);
    translate(events.values, referenceInValue(track));
    for (std::size_t column = 0; column < events.fields.size(); ++column)
        translate(events.fields[column], referenceInField(track, column));
    if (track.role == Role::Metrics) {
        for (Nanos& start : events.starts)
            start = onMetricGrid(start);
        events.ends = events.starts;
    }
    return events;
}

Outline Translation::of(const Track& track, Outline outline) const
{
    const auto translate = [&](Summary& part) {
        for (Nanos* time : {&part.start, &part.end})
            *time = track.role == Role::Metrics ? onMetricGrid(of(*time)) : of(*time);
        part.longestName = of(part.longestName);
    };
    translate(outline.total);
    std::ranges::for_each(outline.cells, translate);
    return outline;
}

Remains Translation::of(const Track& track, Remains remains) const
{
    using enum Role;
    for (auto& [likeness, figures, durations] : remains.cohorts) {
        likeness.name = of(likeness.name);
        likeness.tag = of(likeness.tag);
        if (track.role == Samples || track.role == Waits)
            likeness.value = of(likeness.value, Reference::Stack);
        else if (track.role == Requests || track.role == RequestSteps || track.role == LooseRequests)
            figures.min = of(std::clamp(figures.min, -Forever, Forever));
    }
    // The new ids have another order, and two stacks may have become one.
    RemainsBuilder builder;
    builder.add(remains);
    return builder.take(remains.indexes);
}

// The intervals of metrics count from the session's start.
Nanos Translation::onMetricGrid(Nanos time) const
{
    return time - (time - m_session.info().range.begin) % MetricInterval;
}

} // namespace dwell
