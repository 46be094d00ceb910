#include "core/analyses/misses/MissWords.h"

#include "core/analyses/Scope.h"
#include "core/base/Text.h"
#include "core/model/Blame.h"
#include "core/model/FunctionNames.h"
#include "core/model/Imports.h"
#include "core/operators/blame/LockBlame.h"

#include <fmt/format.h>

namespace dwell {
namespace {

std::string joined(std::vector<std::string> parts, std::string_view separator)
{
    std::erase(parts, "");
    return fmt::format("{}", fmt::join(parts, separator));
}

std::string labelled(std::string_view label, const std::string& text)
{
    return text.empty() ? "" : std::string{label} + text;
}

std::string zonesOf(const Snapshot& data, const Activity& activity)
{
    std::vector<std::string> names;
    names.reserve(activity.zones.size());
    for (const NameId zone : activity.zones)
        names.push_back(toPrintable(data.name(zone)));
    return joined(std::move(names), " > ");
}

std::string functionsOf(const Snapshot& data, const Activity& activity)
{
    std::vector<std::string> names;
    names.reserve(activity.functions.size());
    for (const FunctionId function : activity.functions)
        names.push_back(toPrintable(shortNameOf((*data.stacks())[function].name)));
    return joined(std::move(names), " > ");
}

// The zones if there are any, and else the functions.
std::string codeOf(const Snapshot& data, const Miss& miss, const Activity& activity)
{
    const bool isWholeSpan = activity.zones == std::vector{miss.late.span.event.name};
    return activity.zones.empty() || (isWholeSpan && !activity.functions.empty())
               ? functionsOf(data, activity)
               : zonesOf(data, activity);
}

std::string threadOf(const Snapshot& data, const Activity& activity, Naming naming)
{
    if (!activity.thread)
        return "";
    const std::string& name = data.thread(*activity.thread).name();
    return naming == Naming::Exact || name.empty() ? describeThread(data, *activity.thread)
                                                   : toPrintable(name);
}

std::string lockOf(const Snapshot& data, const Miss& miss)
{
    const ProcessId process = data.thread(*miss.own.thread).process;
    const bool isNamed = data.info().facts.contains(lockFactKey(process, *miss.lock));
    return isNamed ? toPrintable(nameOfLock(data, process, *miss.lock)) : "a lock";
}

std::string strangerOf(const Snapshot& data, const Miss& miss)
{
    return miss.stranger == NameId::None ? "another process" : toPrintable(data.name(miss.stranger));
}

std::string stepOf(const Snapshot& data, const Miss& miss)
{
    return labelled("step ", toPrintable(data.name(miss.step)));
}

std::string describe(const Snapshot& data, const Miss& miss, const Activity& activity,
                     const std::string& subject, Naming naming)
{
    // Which of a path's functions a few samples find is chance, so a lasting name has one at most, and that
    // only where nothing else tells causes apart.
    const bool isOwn = &activity == &miss.own && miss.cause != Cause::Faults;
    Activity named = activity;
    if (naming == Naming::Lasting)
        named.functions.resize(isOwn && codeOf(data, miss, activity) == functionsOf(data, activity)
                                   ? std::min<std::size_t>(named.functions.size(), 1)
                                   : 0);
    return joined({subject, &activity == &miss.own ? stepOf(data, miss) : "",
                   labelled("zone ", zonesOf(data, activity)),
                   labelled("function ", functionsOf(data, named))},
                  ", ");
}

} // namespace

std::string wordFor(Cause cause)
{
    static constexpr std::array Words{"work",      "preempted", "blocked", "faults",
                                      "frequency", "knock-on",  "unknown"};
    return Words.at(std::size_t(cause));
}

std::string culpritOf(const Snapshot& data, const Miss& miss, Naming naming)
{
    const std::string other = threadOf(data, miss.other, naming);
    if (miss.cause == Cause::Unknown || miss.cause == Cause::KnockOn)
        return "";
    if (miss.kilohertz)
        return naming == Naming::Lasting
                   ? threadOf(data, miss.own, naming)
                   : fmt::format("{} ran at {}, not {}", threadOf(data, miss.own, naming),
                                 formatFrequency(1000 * miss.kilohertz->first),
                                 formatFrequency(1000 * miss.kilohertz->second));
    if (miss.lock)
        return describe(data, miss, miss.other,
                        (other.empty() ? "an unknown thread" : other) + " held " + lockOf(data, miss),
                        naming);
    if (miss.isByStranger)
        return strangerOf(data, miss);
    if (miss.other.thread || miss.cause == Cause::Preempted)
        return describe(data, miss, miss.other, other, naming);
    return describe(data, miss, miss.own, threadOf(data, miss.own, naming), naming);
}

std::string culpritsFunctionsOf(const Snapshot& data, const Miss& miss)
{
    return functionsOf(data, miss.other.thread ? miss.other : miss.own);
}

std::string placeOf(const Snapshot& data, const Miss& miss)
{
    const bool isBeforeStart = !miss.stretch.isEmpty() && miss.stretch.end <= miss.late.span.event.start;
    return joined({isBeforeStart ? "before its start" : "", stepOf(data, miss),
                   labelled("zone ", zonesOf(data, miss.own))},
                  ", ");
}

std::string storyOf(const Snapshot& data, const Miss& miss)
{
    const std::string code = codeOf(data, miss, miss.own);
    const std::string here = labelled(" in ", code.empty() ? stepOf(data, miss) : code);
    const std::string other = threadOf(data, miss.other, Naming::Lasting);
    const std::string there = labelled(" in ", codeOf(data, miss, miss.other));
    switch (miss.cause) {
    case Cause::Work: return "ran longer" + here;
    case Cause::Faults: return "took a burst of page faults" + here;
    case Cause::Frequency: return "ran at a lower CPU frequency";
    case Cause::KnockOn: return "had to wait for an earlier late one";
    case Cause::Unknown: return "took longer" + here + ", for an unknown reason";
    case Cause::Preempted:
        return miss.isByStranger ? "lost the CPU to " + strangerOf(data, miss)
               : other.empty()   ? "waited for a CPU"
                                 : "lost the CPU to " + other + there;
    case Cause::Blocked: break;
    }
    if (miss.lock)
        return other.empty()
                   ? "waited for " + lockOf(data, miss) + here
                   : fmt::format("waited for {} that {} held{}",
                                 lockOf(data, miss) == "a lock" ? "a lock" : "the lock " + lockOf(data, miss),
                                 other, there);
    if (!other.empty())
        return "waited for " + other + there;
    return miss.stretch.end <= miss.late.span.event.start ? "woke up late" : "slept or blocked" + here;
}

std::string evidenceOf(const Miss& miss)
{
    static constexpr std::array Lacks{"",
                                      "no exact thread states",
                                      "its thread is not known",
                                      "thread states were lost",
                                      "the hypervisor took as much time nearby",
                                      "it slept, or woke and waited for a CPU",
                                      "wake-ups not recorded",
                                      "the holder is not known",
                                      "no recorded thread had its CPU"};
    const std::int64_t samples = miss.own.samples + miss.other.samples;
    const bool hasStates =
        miss.split.unknown < miss.split.total() / 2 && (!miss.lock || miss.split.running > 0);
    return joined({miss.cause == Cause::KnockOn ? "due before the earlier one ended"
                   : miss.isEstimate            ? "polled states"
                   : hasStates                  ? "exact states"
                                                : "",
                   miss.lock ? "the wait for the lock" : "",
                   miss.faults > 0 ? "about " + countOf(miss.faults, "fault") : "",
                   samples > 0                                      ? countOf(samples, "sample")
                   : miss.faults > 0 && !miss.own.functions.empty() ? "samples of like misses"
                                                                    : "",
                   Lacks.at(std::size_t(miss.doubt))},
                  ", ");
}

std::string remedyFor(const Snapshot& data, Doubt doubt)
{
    const bool isTrace = isImported(data.info());
    switch (doubt) {
    case Doubt::NoStates:
        return isTrace ? "Without the scheduler's events, work, preemption and sleep look alike. Trace "
                         "sched_switch too."
                       : "Without perf events, work, preemption and sleep look alike in a short span; 'dwell "
                         "doctor' says how to allow them.";
    case Doubt::NoThread:
        return "The thread behind some frames or requests is unknown. A deadline on a zone inside them tells "
               "more.";
    case Doubt::Stolen:
        return "A virtual CPU that is held back looks busy. A dedicated CPU would tell that from work.";
    case Doubt::MaybeQueued:
    case Doubt::NoWaker:
        return isTrace ? "Trace sched_waking too, to see when each thread was woken, and by whom."
                       : "Record as root to see when each thread was woken, and by whom.";
    default: return "";
    }
}

} // namespace dwell
