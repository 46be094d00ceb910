#include "collectors/sampling/AgentSampler.h"

#include "collectors/perf/PerfRings.h"

namespace dwell {
namespace {

std::string_view textOf(std::span<const std::byte> bytes)
{
    return {reinterpret_cast<const char*>(bytes.data()),
            std::min<std::size_t>(bytes.size(), DWELL_AGENT_LONGEST_PATH)};
}

std::optional<Mapping> mappingOf(std::span<const std::byte> body)
{
    const auto sent = fieldAt<dwell_agent_mapping>(body, 0);
    if (sent.begin >= sent.end || sent.build_id_size > sizeof sent.build_id)
        return std::nullopt;
    return Mapping{sent.begin,
                   sent.end,
                   sent.offset,
                   std::string{textOf(body.subspan(sizeof sent))},
                   sent.device,
                   sent.inode,
                   {sent.build_id, std::size_t(sent.build_id_size)}};
}

bool isWithdrawal(const dwell_agent_absence& absence)
{
    return absence.is_own != 0 &&
           (absence.verdict == DWELL_AGENT_SECCOMP || absence.verdict == DWELL_AGENT_MEMORY_LIMIT);
}

// What dwell_send_stack puts after a body.
RawStack sentStackOf(std::span<const std::byte> bytes)
{
    RawStack stack{.memory = bytes.subspan(sizeof(dwell_agent_registers))};
    const auto registers = fieldAt<dwell_agent_registers>(bytes, 0);
    for (unsigned number = 0; number < std::size(registers.values); ++number)
        stack.registers.set(number, registers.values[number]);
    return stack;
}

} // namespace

AgentSampler::AgentSampler(const ThreadBuilders& builders, AgentMemory& memory, AgentAbsences& absences,
                           StackWriter& writer, std::function<void()> findProcesses,
                           std::function<void(Nanos)> catchUp)
    : m_builders{builders},
      m_memory{memory},
      m_absences{absences},
      m_writer{writer},
      m_findProcesses{std::move(findProcesses)},
      m_catchUp{std::move(catchUp)},
      m_owners{builders.session, builders.directory},
      m_wrappers{builders, memory.header().journal, memory.clock(),
                 [this](const dwell_agent_record& head) { return identify(head).thread; }}
{
}

void AgentSampler::takeUntil(Nanos time)
{
    const TimeRange turn{std::exchange(m_takenAt, time), time};
    std::int64_t damaged = 0;
    m_wrappers.fetch();
    const std::span<const AgentMemory::Record> records = m_memory.read();
    if (m_catchUp && !records.empty())
        m_catchUp(std::min(records.back().head.time, m_end));
    for (const AgentMemory::Record& record : records)
        damaged += handle(record) ? 0 : 1;
    m_memory.release();
    m_wrappers.digest();
    if (damaged += m_memory.takeDamagedCount(); damaged > 0)
        m_writer.addLoss(turn, damaged, GapReason::Damaged);
    if (const std::int64_t lost = m_memory.takeLostSamples(); lost > 0)
        m_writer.addLoss(turn, lost);
}

void AgentSampler::finish(Nanos end)
{
    m_memory.close();
    m_wrappers.stopAt(m_end = end);
    takeUntil(end);
}

bool AgentSampler::handle(const AgentMemory::Record& record)
{
    const auto& [head, body] = record;
    if (head.pid <= 0 || head.tid <= 0)
        return false;
    if (head.time >= m_end)
        return true;
    switch (head.kind) {
    case DWELL_AGENT_IMAGE:
        m_foreigners.erase({head.pid_namespace, head.pid});
        m_wrappers.names().forget(processOf(identify(head)));
        if (feedsMaps(identify(head)))
            m_writer.maps().exec(identify(head).pid);
        return true;
    case DWELL_AGENT_MAPPING:
        if (std::optional<Mapping> mapping = mappingOf(body)) {
            const Sender sender = identify(head);
            m_wrappers.names().addMapping(processOf(sender), sender.pid, *mapping);
            if (feedsMaps(sender))
                m_writer.maps().add(sender.pid, std::move(*mapping));
            return true;
        }
        return false;
    case DWELL_AGENT_ABSENCE:
        if (body.size() < sizeof(dwell_agent_absence))
            return false;
        m_absences.add(fieldAt<dwell_agent_absence>(body, 0).verdict,
                       textOf(body.subspan(sizeof(dwell_agent_absence))));
        if (isWithdrawal(fieldAt<dwell_agent_absence>(body, 0)))
            m_wrappers.lose(processOf(identify(head)), head.time);
        return true;
    case DWELL_AGENT_SAMPLE: return handleSample(identify(head), head.time, body);
    case DWELL_AGENT_SITE: return handleSite(identify(head), head.time, body);
    default: return false;
    }
}

bool AgentSampler::handleSample(const Sender& sender, Nanos time, std::span<const std::byte> body)
{
    constexpr std::size_t BeforeStack = sizeof(dwell_agent_sample) + sizeof(dwell_agent_registers);
    const Nanos begin = m_builders.session.info().range.begin;
    const auto sample = fieldAt<dwell_agent_sample>(body, 0);
    if (body.size() < BeforeStack || sample.weight <= 0 || sample.weight > monotonicNow() - begin)
        return false;

    const RawStack stack = sentStackOf(body.subspan(sizeof sample));
    const std::string_view name{sample.thread_name, ::strnlen(sample.thread_name, sizeof sample.thread_name)};
    m_writer.addSample(
        {sender.thread, sender.pid, std::max(time, begin), sample.weight, name, sample.stayed_awake != 0},
        stack);
    return true;
}

bool AgentSampler::handleSite(const Sender& sender, Nanos time, std::span<const std::byte> body)
{
    const auto site = fieldAt<dwell_agent_site>(body, 0);
    if (body.size() < sizeof site)
        return false;
    const bool hasStack = body.size() >= sizeof site + sizeof(dwell_agent_registers);
    RawStack stack = hasStack ? sentStackOf(body.subspan(sizeof site)) : RawStack{};
    stack.registers.setPc(site.caller - 1);
    stack.runtime = site.runtime;
    stack.leftCall = site.left_call;
    if (!feedsMaps(sender))
        m_writer.maps().ensureKnown(sender.pid, time);
    LockTracks& locks = m_wrappers.locks();
    const auto id = std::uint32_t(site.site);
    if (m_writer.resolve(sender.pid, stack,
                         [&locks, id](StackId resolved) { locks.resolveSite(id, resolved); }))
        locks.expectSite(id);
    return true;
}

AgentSampler::Sender AgentSampler::identify(const dwell_agent_record& head)
{
    if (m_owners.isOwnNamespace(head.pid_namespace))
        return {m_builders.directory.threadAt(head.pid, head.tid, head.time), head.pid};

    Foreigner& foreigner = m_foreigners[{head.pid_namespace, head.pid}];
    const auto [entry, isNew] = foreigner.threads.try_emplace(head.tid);
    if (isNew) {
        dwell_slot slot{};
        slot.pid = head.pid;
        slot.tid = head.tid;
        slot.pid_namespace = head.pid_namespace;
        m_findProcesses();
        const auto owner = m_owners.identify(slot, head.time, true);
        const ThreadId* found = std::get_if<ThreadId>(&owner);
        entry->second = found != nullptr ? *found : m_owners.addForeign(slot, head.time);
        // One that is gone already gets a pid that no process has.
        const ProcessId process = m_builders.session.thread(entry->second).process;
        foreigner.pid = foreigner.pid.value_or(found != nullptr ? m_builders.session.process(process).pid
                                                                : -1 - int(indexOf(process)));
    }
    return {entry->second, *foreigner.pid};
}

} // namespace dwell
