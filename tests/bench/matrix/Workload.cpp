#include "tests/bench/matrix/Workload.h"

#include "core/builders/FrequencyBuilder.h"
#include "core/builders/MetricBuilder.h"
#include "core/builders/RequestBuilder.h"
#include "core/builders/SampleBuilder.h"
#include "core/builders/StackBuilder.h"
#include "core/builders/ZoneBuilder.h"
#include "core/model/Blame.h"
#include "core/model/Parts.h"
#include "storage/writer/SessionWriter.h"

#include <fmt/core.h>

#include <random>

namespace dwell::bench {
namespace {

constexpr Nanos PollInterval = 100 * Millisecond;
constexpr Value LockAddress = 0x7000;

// Makes each track when it first has an event.
class OwnLanes {
public:
    OwnLanes(SessionBuilder& builder, const Track& owner) : m_builder{builder}, m_owner{owner} {}

    LaneWriter& of(Role role, Shape shape, Source source, NameId name = NameId::None)
    {
        LaneWriter*& lane = m_lanes[role];
        if (lane == nullptr)
            lane = &m_builder.lane(m_builder.addTrack(
                {role, shape, source, m_owner.process, m_owner.thread, m_owner.cpu, name}));
        return *lane;
    }

private:
    SessionBuilder& m_builder;
    Track m_owner;
    std::map<Role, LaneWriter*> m_lanes;
};

struct Program {
    ProcessId id;
    OwnLanes lanes;
    Nanos polledAt = 0;
    Nanos cpuTime = 0; // since then
    std::int64_t requestCount = 0;
};

struct Runner {
    ThreadId id;
    Program* program;
    ZoneBuilder zones;
    MetricBuilder metrics;
    OwnLanes lanes;
    Nanos sleepsSince = 0;
    Nanos unsampled = 0;
};

class Simulation {
public:
    Simulation(const Workload& workload, Sink& sink) : m_load{workload}, m_builder{sink}
    {
        m_builder.info().command = "workload";
        m_builder.info().cores = m_load.cpus;
        m_builder.info().exitCode = 0;
        m_builder.setDeadline(m_job, {2 * m_typical});
        for (int number = 0; number < m_load.names; ++number)
            m_names.push_back(m_builder.intern(fmt::format("stage_{}", number)));
        for (int cpu = 0; cpu < m_load.cpus; ++cpu)
            m_cpus.emplace_back(OwnLanes{m_builder, {.cpu = cpu}}, 0);
        makeStacks();
    }

    void run()
    {
        const Nanos slot = 4 * m_typical;
        const Nanos period =
            std::max(m_load.period, slot * ((m_load.threads + m_load.cpus - 1) / m_load.cpus));
        Nanos time = 0;
        for (std::int64_t round = 0; round < m_load.rounds; ++round, time += period) {
            if (round == 0 || (m_load.roundsInLife > 0 && round % m_load.roundsInLife == 0))
                startProcesses(time);
            for (int seat = 0; seat < m_load.threads; ++seat)
                takeTurn(std::size_t(seat), time + seat / m_load.cpus * slot);
            m_requests.release(time);
            while (m_polledAt + PollInterval <= time + period)
                poll(m_polledAt + PollInterval);
        }
        poll(time);
        m_requests.finish(time);
        m_power.finish(time);
        if (m_load.hasRanks)
            nameRanks(time);
        m_builder.finish(time);
    }

private:
    std::int64_t below(std::int64_t limit) { return std::int64_t(m_random() % std::uint64_t(limit)); }
    // The first are by far the likeliest.
    StackId anyStack() { return m_stacks[std::size_t(below(1 + below(1 + below(std::ssize(m_stacks)))))]; }

    void makeStacks()
    {
        StackBuilder stacks;
        const ModuleId module = stacks.module({.path = "/bin/workload", .symbols = SymbolDetail::Lines});
        const auto siteAt = [&](std::int64_t place) {
            const auto address = std::uint64_t(place) * 16;
            if (const std::optional<SiteId> known = stacks.findSite(module, address))
                return *known;
            const Frame frame{stacks.function(module, fmt::format("engine::Part{}::run(int)", place / 4)),
                              stacks.file(fmt::format("part{}.cpp", place / 100)), int(1 + place % 100)};
            return stacks.addSite({.module = module, .address = address, .frames = {frame}});
        };
        m_stacks = {stacks.push(StackId::Empty, siteAt(0))};
        while (std::ssize(m_stacks) < m_load.stacks) {
            const StackId caller = m_stacks[std::size_t(below(std::ssize(m_stacks)))];
            m_stacks.push_back(stacks.push(caller, siteAt(below(m_load.stacks / 2))));
        }
        m_builder.addStacks(stacks.takeAdditions());
    }

    void startProcesses(Nanos time)
    {
        for (Runner& runner : m_runners) {
            runner.metrics.flush(time - time % MetricInterval);
            m_builder.editThread(runner.id).end = m_builder.editProcess(runner.program->id).end = time;
        }
        for (Program& program : m_programs)
            pollProgram(program, time);
        m_runners.clear();
        m_programs.clear();
        for (int seat = 0; seat < m_load.threads; ++seat) {
            const int tid = ++m_lastTid;
            if (seat == 0 || (m_load.threadsInProcess > 0 && seat % m_load.threadsInProcess == 0)) {
                const ProcessId id = m_builder.addProcess(
                    {.pid = tid, .name = "workload", .command = "workload", .start = time});
                m_programs.push_back({id, {m_builder, {.process = id}}, time});
            }
            const ThreadId id = m_builder.addThread({.process = m_programs.back().id,
                                                     .tid = tid,
                                                     .kernelName = fmt::format("worker-{}", seat),
                                                     .start = time});
            m_runners.push_back({id,
                                 &m_programs.back(),
                                 {m_builder, m_builder.addTrack({.thread = id})},
                                 {m_builder, id},
                                 {m_builder, {.thread = id}},
                                 time});
            m_builder.addGap({Source::Switches, id, {time, time + 1}, GapReason::NotObserved});
        }
    }

    void takeTurn(std::size_t seat, Nanos woken)
    {
        Runner& runner = m_runners[seat];
        const Runner& waker = m_runners[seat - seat % std::size_t(std::max(m_load.threadsInProcess, 1))];
        const int cpu = int(seat) % m_load.cpus;
        const Nanos start = woken + 1 + below(m_typical / 10);
        m_samples.addWait(runner.id, {runner.sleepsSince, woken}, anyStack());
        runner.lanes.of(Role::Runnable, Shape::Spans, Source::Tracepoints)
            .append({.start = woken, .end = start, .value = Value(waker.id)});
        m_power.idleChanged(start, cpu, FrequencyBuilder::NotIdle);
        if (below(10) == 0)
            m_power.frequencyChanged(start, cpu, 2'000'000 + 100'000 * below(12));

        Nanos time = start;
        for (int branch = 0; branch < m_load.branches; ++branch)
            time = addChain(runner, time);
        Nanos runsSince = start;
        if (below(200) == 0)
            time = addDelay(seat, cpu, runsSince, time);
        if (below(50) == 0)
            time = addLockWait(seat, cpu, runsSince, {time, time + 1 + m_typical / 20});
        runner.zones.add(0, start, time, m_job, m_tags[seat % m_tags.size()], below(4096));
        addRun(runner, cpu, {runsSince, time});
        addMarks(runner, seat, {start, time});
        m_power.idleChanged(time, cpu, below(3));
        runner.sleepsSince = time;
    }

    Nanos addChain(Runner& runner, Nanos start)
    {
        const int length = m_load.depth - 1;
        const std::int64_t first = below(m_load.names / length) * length;
        Nanos end = start + length;
        for (int depth = length; depth >= 1; --depth) {
            end += m_load.zoneCost / 5 + below(m_load.zoneCost * 8 / 5);
            runner.zones.add(depth, start + depth, end, m_names[std::size_t(first + depth - 1)]);
        }
        return end;
    }

    // Long enough to miss the deadline: more work, another task on its CPU, or a lock.
    Nanos addDelay(std::size_t seat, int cpu, Nanos& runsSince, Nanos time)
    {
        Runner& runner = m_runners[seat];
        const TimeRange delay{time, time + m_typical * 3 / 2};
        const std::int64_t kind = below(3);
        if (kind == 0)
            return addLockWait(seat, cpu, runsSince, delay);
        if (kind == 1) {
            runner.zones.add(1, delay.begin, delay.end, m_chore);
            return delay.end;
        }
        addRun(runner, cpu, {std::exchange(runsSince, delay.end), time});
        runner.lanes.of(Role::Runnable, Shape::Spans, Source::Tracepoints).append({delay.begin, delay.end});
        runner.lanes.of(Role::Displaced, Shape::Spans, Source::Tracepoints)
            .append({.start = delay.begin, .end = delay.end, .name = m_chore, .value = 1});
        return delay.end;
    }

    Nanos addLockWait(std::size_t seat, int cpu, Nanos& runsSince, TimeRange wait)
    {
        Runner& runner = m_runners[seat];
        Runner& holder = m_runners[(seat ^ 1) % m_runners.size()];
        addRun(runner, cpu, {std::exchange(runsSince, wait.end), wait.begin});
        runner.lanes.of(Role::LockWaits, Shape::Spans, Source::Wrappers)
            .appendWithFields({.start = wait.begin, .end = wait.end, .name = m_mutex, .value = LockAddress},
                              {Value(anyStack()), Value(holder.id) + 1});
        holder.lanes.of(Role::LockReleases, Shape::Marks, Source::Wrappers)
            .appendWithFields({.start = wait.end - 1, .end = wait.end - 1, .value = LockAddress},
                              {Value(anyStack())});
        return wait.end;
    }

    void addRun(Runner& runner, int cpu, TimeRange run)
    {
        runner.lanes.of(Role::Running, Shape::Spans, Source::Tracepoints)
            .append({.start = run.begin, .end = run.end, .value = cpu});
        runner.program->cpuTime += run.length();
        m_cpus[std::size_t(cpu)].second += run.length();
        for (runner.unsampled += run.length(); runner.unsampled >= Millisecond;) {
            runner.unsampled -= Millisecond;
            m_samples.addSample(runner.id, std::max(run.begin, run.end - 1 - runner.unsampled), anyStack(),
                                Millisecond);
        }
    }

    void addMarks(Runner& runner, std::size_t seat, TimeRange turn)
    {
        Program& program = *runner.program;
        for (int number = 0; number < m_load.requestsInTurn; ++number) {
            const std::int64_t key = program.requestCount++;
            const auto stamp = [&](std::int64_t age, NameId step, int stage) {
                if (const auto own = std::uint64_t(key - age); key >= age)
                    m_requests.add({turn.begin + turn.length() * number / m_load.requestsInTurn, own % 4, own,
                                    m_request, step, runner.id, stage});
            };
            stamp(0, NameId::None, Stamp::Begin);
            stamp(m_load.requestsInFlight / 2, m_step, Stamp::Step);
            stamp(m_load.requestsInFlight, NameId::None, Stamp::End);
        }
        runner.metrics.add({m_disk, m_step, MetricType::Throughput, seat % 4},
                           MetricFigures::of(512 << below(4)));
        runner.metrics.add({m_queue, m_step, MetricType::Queue}, MetricFigures::of(below(32)));
        if (below(10) == 0)
            runner.lanes.of(Role::Messages, Shape::Marks, Source::Probe)
                .append({turn.end, turn.end}, fmt::format("job {} is done", program.requestCount));
        if (m_builder.thread(runner.id).tid != m_builder.process(program.id).pid)
            return;
        program.lanes.of(Role::Plot, Shape::Levels, Source::Probe, m_queue)
            .addLevel(turn.end, double(below(100)));
        program.lanes.of(Role::Frames, Shape::Spans, Source::Probe, m_frame)
            .append(
                {.start = runner.sleepsSince, .end = turn.end, .name = m_frame, .value = Value(runner.id)});
    }

    void pollProgram(Program& program, Nanos time)
    {
        const TimeRange interval{std::exchange(program.polledAt, time), time};
        if (program.cpuTime == 0)
            return;
        program.lanes.of(Role::ProcessCpu, Shape::Amounts, Source::Proc)
            .addAmount(interval, std::exchange(program.cpuTime, 0));
        program.lanes.of(Role::MinorFaults, Shape::Amounts, Source::Proc).addAmount(interval, below(100));
        program.lanes.of(Role::Memory, Shape::Levels, Source::Proc)
            .addLevel(time, double((1000 + below(50)) << 12));
    }

    void poll(Nanos time)
    {
        const TimeRange interval{std::exchange(m_polledAt, time), time};
        for (Runner& runner : m_runners)
            runner.metrics.flush(interval.begin);
        for (Program& program : m_programs)
            pollProgram(program, time);
        Nanos total = 0;
        for (auto& [lanes, busy] : m_cpus) {
            total += busy;
            lanes.of(Role::CpuBusy, Shape::Amounts, Source::Proc).addAmount(interval, std::exchange(busy, 0));
        }
        m_machine.of(Role::TotalCpu, Shape::Amounts, Source::Proc).addAmount(interval, total);
    }

    void nameRanks(Nanos end)
    {
        std::vector<Part> parts;
        for (const Program& program : m_programs) {
            const auto rank = int(parts.size());
            parts.push_back({.host = fmt::format("node{}", rank / 16),
                             .rank = rank,
                             .range = {0, end},
                             .firstProcess = indexOf(program.id)});
        }
        storeParts(m_builder.info(), parts);
    }

    const Workload m_load;
    const Nanos m_typical = m_load.zoneCost * m_load.branches * (m_load.depth - 1);
    SessionBuilder m_builder;
    SampleBuilder m_samples{m_builder, Source::Sampler};
    RequestBuilder m_requests{m_builder};
    FrequencyBuilder m_power{m_builder, Source::Power};
    std::mt19937_64 m_random{1};

    const NameId m_job = m_builder.intern("job");
    const NameId m_chore = m_builder.intern("chore");
    const NameId m_mutex = m_builder.intern("mutex");
    const NameId m_frame = m_builder.intern("round");
    const NameId m_request = m_builder.intern("read");
    const NameId m_step = m_builder.intern("device");
    const NameId m_disk = m_builder.intern("disk");
    const NameId m_queue = m_builder.intern("backlog");
    const std::array<NameId, 2> m_tags{m_builder.intern("up"), m_builder.intern("down")};
    std::vector<NameId> m_names;
    std::vector<StackId> m_stacks;

    std::deque<Program> m_programs;
    std::deque<Runner> m_runners;
    std::deque<std::pair<OwnLanes, Nanos>> m_cpus; // with their time since the last poll
    OwnLanes m_machine{m_builder, {}};
    Nanos m_polledAt = 0;
    int m_lastTid = 1000;
};

} // namespace

void writeSession(const Workload& workload, const std::string& path)
{
    SessionWriter writer{path, true};
    Simulation{workload, writer}.run();
}

} // namespace dwell::bench
