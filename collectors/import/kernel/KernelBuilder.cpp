#include "collectors/import/kernel/KernelBuilder.h"

#include "collectors/import/EventSorter.h"
#include "collectors/import/TextStore.h"
#include "collectors/import/TraceInput.h"
#include "collectors/import/kernel/Markers.h"

#include <fmt/core.h>

namespace dwell {
namespace {

using Kind = KernelEvent::Kind;

} // namespace

class KernelBuilder::Parts {
public:
    explicit Parts(ImportContext& importContext) : context{importContext} {}

    void add(KernelEvent event, std::string_view text);
    void finish(TraceInput& input);

    ImportContext& context;
    KernelTasks tasks{context};
    EventSorter<KernelEvent> unsorted;
    TextStore texts;
    int cpuCount = 0;

private:
    void addPower(const KernelEvent& event);

    AnnotationBuilder m_annotations{context};
    FrequencyBuilder m_frequencies{context.session(), Source::Import};
    KernelScheduler m_scheduler{context, tasks, m_annotations};
    Markers m_markers{context, tasks, m_scheduler, m_annotations, m_frequencies};
    std::vector<std::int64_t> m_skipped; // by name
    Nanos m_now = -Forever;
};

void KernelBuilder::Parts::add(KernelEvent event, std::string_view text)
{
    if (event.cpu < 0 || event.cpu >= MostCpus)
        return context.skip(fmt::format("events of CPUs above {}", MostCpus - 1));
    if (event.kind != Kind::Lost)
        context.cover(event.time);
    // A CPU's clock can step back a little.
    event.time = m_now = std::max(m_now, std::min(event.time, ImportContext::LatestTime));
    if (event.kind == Kind::Lost)
        return m_scheduler.lost(event);

    m_scheduler.observe(event.cpu, event.time);
    switch (event.kind) {
    case Kind::Other:
        m_skipped.resize(std::max(m_skipped.size(), indexOf(event.subjectName) + 1));
        ++m_skipped[indexOf(event.subjectName)];
        break;
    case Kind::Marker: return m_markers.add(event, text);
    case Kind::Switch: return m_scheduler.switched(event);
    case Kind::Waking:
    case Kind::Wakeup: return m_scheduler.woken(event);
    case Kind::Fork: return m_scheduler.forked(event);
    case Kind::Exit: return m_scheduler.exited(event);
    case Kind::Group: return m_scheduler.groupStated(event);
    case Kind::Rename:
        if (event.subject > 0)
            tasks.rename(tasks.at(event.subject, NameId::None, event.time), event.subjectName);
        break;
    default: addPower(event);
    }
}

void KernelBuilder::Parts::addPower(const KernelEvent& event)
{
    const Nanos time = event.time;
    const std::int64_t value = event.value;
    const std::string_view name = context.textOf(event.subjectName);
    switch (event.kind) {
    case Kind::Frequency: return m_frequencies.frequencyChanged(time, event.subject, value);
    case Kind::Idle: return m_frequencies.idleChanged(time, event.subject, value);
    case Kind::Limits:
        return m_frequencies.limitsChanged(time, event.subject, value >> 32, std::uint32_t(value));
    case Kind::Online: return m_frequencies.onlineChanged(time, event.subject, value != 0);
    case Kind::ClockRate: return m_frequencies.clockRateChanged(time, name, value);
    case Kind::ClockSwitch: return m_frequencies.clockSwitched(time, name, value != 0);
    case Kind::DeviceFrequency: return m_frequencies.deviceFrequencyChanged(time, name, value);
    case Kind::Temperature: return m_frequencies.temperatureChanged(time, name, double(value) / 1000);
    case Kind::Cooling: return m_frequencies.coolingChanged(time, name, value);
    case Kind::Overutilized: return m_frequencies.overutilizedChanged(time, value != 0);
    default: return;
    }
}

void KernelBuilder::Parts::finish(TraceInput& input)
{
    unsorted.drain(
        [this](const KernelEvent& event) {
            add(event, event.kind == Kind::Marker ? texts.read(event.value) : std::string_view{});
        },
        [&input](double share) { input.report(share); });
    tasks.finish();
    if (m_scheduler.cpuCount() == 0 || !context.hasEvents())
        return;

    const TimeRange window = context.window();
    context.session().info().cores = std::max(cpuCount, m_scheduler.cpuCount());
    m_scheduler.finish(window.end);
    m_annotations.finish(window.end);
    m_frequencies.finish(window.end);
    for (std::size_t name = 0; name < m_skipped.size(); ++name) {
        if (m_skipped[name] > 0)
            context.skip(context.textOf(NameId(name)), m_skipped[name]);
    }
}

KernelBuilder::KernelBuilder(ImportContext& context) : m_parts{std::make_unique<Parts>(context)} {}

KernelBuilder::~KernelBuilder() = default;

void KernelBuilder::describeThread(int tid, int pid, std::string_view name)
{
    m_parts->tasks.describeThread(tid, pid, name);
}

void KernelBuilder::describeProcess(int pid, std::string_view name, std::string_view command)
{
    m_parts->tasks.describeProcess(pid, name, command);
}

void KernelBuilder::setCpuCount(int count)
{
    m_parts->cpuCount = std::clamp(count, m_parts->cpuCount, MostCpus);
}

void KernelBuilder::add(const KernelEvent& event, std::string_view text)
{
    m_parts->add(event, text);
}

void KernelBuilder::addUnsorted(const KernelEvent& event, std::string_view text)
{
    m_parts->context.countEvent();
    KernelEvent kept = event;
    if (event.kind == Kind::Marker)
        kept.value = m_parts->texts.add(text);
    m_parts->unsorted.add(kept);
}

void KernelBuilder::finish(TraceInput& input)
{
    m_parts->finish(input);
}

} // namespace dwell
