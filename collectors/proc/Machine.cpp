#include "collectors/proc/Machine.h"

#include "collectors/proc/ProcFiles.h"
#include "core/base/Installation.h"

#include <fmt/core.h>

#include <sstream>

#include <sched.h>
#include <sys/utsname.h>

namespace dwell {
namespace {

std::optional<std::int64_t> readNumber(const std::string& path)
{
    const std::string text = readFile(path).value_or("");
    std::string_view rest = text;
    return takeNumber(rest);
}

std::optional<double> quotaOfGroup(const std::string& folder)
{
    const std::string limits = readFile(folder + "/cpu.max").value_or("");
    std::string_view rest = limits;
    const auto quota = limits.empty() ? readNumber(folder + "/cpu.cfs_quota_us") : takeNumber(rest);
    const auto period = limits.empty() ? readNumber(folder + "/cpu.cfs_period_us") : takeNumber(rest);
    if (quota.value_or(0) <= 0 || period.value_or(0) <= 0)
        return std::nullopt;
    return double(*quota) / double(*period);
}

std::optional<double> usableCores(int pid, const std::string& root)
{
    std::vector<cpu_set_t> affinity(16);
    const std::size_t size = affinity.size() * sizeof(cpu_set_t);
    if (::sched_getaffinity(pid, size, affinity.data()) != 0)
        return std::nullopt;
    const double allowed = CPU_COUNT_S(size, affinity.data());
    return std::min(allowed, readCpuQuota(pid, root).value_or(allowed));
}

} // namespace

int onlineCores()
{
    return int(::sysconf(_SC_NPROCESSORS_ONLN));
}

std::optional<double> readCpuQuota(int pid, const std::string& root)
{
    std::optional<double> least;
    std::istringstream lines{readFile(root + procPath(pid, "cgroup")).value_or("")};
    std::string number;
    std::string controllers;
    std::string group;
    while (std::getline(lines, number, ':') && std::getline(lines, controllers, ':') &&
           std::getline(lines, group)) {
        if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
            continue;
        const std::string mount = root + (controllers.empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
        for (std::size_t end = group.size(); end != std::string::npos; end = group.rfind('/')) {
            group.resize(end);
            if (const auto quota = quotaOfGroup(mount + group))
                least = std::min(*quota, least.value_or(*quota));
        }
    }
    return least;
}

std::optional<std::string> readCpuModel(const std::string& root)
{
    // The kernel writes the first CPU without working out the others.
    ProcFile file{root + "/proc/cpuinfo"};
    const std::string_view text = file.read();
    for (const char* key : {"model name", "Model", "Hardware", "cpu", "uarch"}) {
        if (const auto model = findField(text, key); model && !model->empty())
            return std::string{*model};
    }
    const auto implementer = findField(text, "CPU implementer");
    const auto part = findField(text, "CPU part");
    if (implementer && part)
        return fmt::format("ARM, implementer {}, part {}", *implementer, *part);
    return std::nullopt;
}

MachineCollector::MachineCollector(SessionBuilder& builder, std::string root)
    : m_builder{builder}, m_root{std::move(root)}
{
}

std::unique_ptr<Collector> makeMachineCollector(SessionBuilder& session)
{
    return std::make_unique<MachineCollector>(session);
}

void MachineCollector::inspect(int targetPid)
{
    m_builder.info().cores = onlineCores();
    auto& facts = m_builder.info().facts;
    facts["dwell_version"] = version();
    if (utsname system{}; ::uname(&system) == 0) {
        facts["hostname"] = system.nodename;
        facts["kernel"] = system.release;
        facts["architecture"] = system.machine;
    }
    if (const auto model = readCpuModel(m_root))
        facts["cpu_model"] = *model;
    if (const auto cores = usableCores(targetPid, m_root))
        facts["usable_cores"] = fmt::format("{:.4g}", *cores);
}

void MachineCollector::start(Nanos begin)
{
    m_nextSample = begin + SamplePeriod;
    sample(begin);
}

Nanos MachineCollector::poll(Nanos now)
{
    if (now >= m_nextSample) {
        m_nextSample = nextSampleAfter(now, m_nextSample);
        sample(now);
    }
    return m_nextSample;
}

void MachineCollector::finish(Nanos end)
{
    sample(end);
    for (auto& [number, cpu] : m_cpus) {
        cpu.busy.flush();
        cpu.steal.flush();
    }
    if (m_steal >= SamplePeriod && m_steal * 20 >= m_busy) {
        m_builder.addNote(
            fmt::format("The hypervisor withheld {} of CPU time from this virtual machine, against {} "
                        "that it used, so times are longer and less steady than on a machine of its own.",
                        formatDuration(double(m_steal)), formatDuration(double(m_busy))));
    }
}

void MachineCollector::sample(Nanos now)
{
    m_busy = m_steal = 0;
    for (const CpuTimes& times : parseCpuTimes(readFile(m_root + "/proc/stat").value_or(""))) {
        auto found = m_cpus.find(times.cpu);
        if (found == m_cpus.end()) {
            const auto makeWriter = [&](Role role) {
                const Track track{
                    .role = role, .shape = Shape::Amounts, .source = Source::Proc, .cpu = times.cpu};
                return CpuTimeWriter{m_builder.lane(m_builder.addTrack(track)), 1, now};
            };
            const Cpu cpu{times, now, 0, 0, makeWriter(Role::CpuBusy), makeWriter(Role::CpuSteal)};
            found = m_cpus.emplace(times.cpu, cpu).first;
        }
        Cpu& cpu = found->second;
        // The kernel measures idle time, but only samples busy time at its ticks, which work with a period of
        // its own can miss altogether. A CPU that was offline was not busy.
        if (cpu.sampledAt == m_sampledAt) {
            const Nanos steal = times.steal - cpu.last.steal;
            cpu.busyTotal += now - cpu.sampledAt - (times.idle - cpu.last.idle) - steal;
            cpu.stealTotal += steal;
        }
        cpu.last = times;
        cpu.sampledAt = now;
        cpu.busy.add(now, cpu.busyTotal);
        cpu.steal.add(now, cpu.stealTotal);
        m_busy += cpu.busyTotal;
        m_steal += cpu.stealTotal;
    }
    m_sampledAt = now;
}

} // namespace dwell
