#include "core/operators/blame/IdleBlame.h"

#include "core/base/Error.h"
#include "core/base/Parallel.h"
#include "core/lanes/Memo.h"
#include "core/operators/Ranges.h"
#include "core/operators/blame/Crowd.h"
#include "core/operators/blame/WorkerFeed.h"
#include "core/operators/spans/SpanWindows.h"
#include "core/operators/stacks/StackSums.h"

#include <list>

namespace dwell {
namespace {

// What a thread has been charged with since the window began, in the pieces of its time that are given.
class Account {
public:
    Account(const Pieces& pieces, const Crowd& crowd) : m_pieces{pieces}, m_crowd{crowd}
    {
        m_sums.reserve(pieces.size() + 1);
        m_sums.emplace_back();
        for (const Piece& piece : pieces)
            m_sums.push_back(chargeOf(piece) += m_sums.back());
    }

    Charge total() const { return m_sums.back(); }
    Charge in(TimeRange range) const { return until(range.end) - until(range.begin); }
    Charge until(Nanos time) const
    {
        const auto piece =
            std::ranges::upper_bound(m_pieces, time, {}, [](const Piece& each) { return each.range.end; });
        Charge sum = m_sums[std::size_t(piece - m_pieces.begin())];
        if (piece != m_pieces.end() && piece->range.begin < time)
            sum += chargeOf({{piece->range.begin, time}, piece->level});
        return sum;
    }

private:
    Charge chargeOf(Piece piece) const
    {
        const double share = double(piece.level) / Full;
        return {share * double(piece.range.length()), share * m_crowd.blameIn(piece.range)};
    }

    const Pieces& m_pieces;
    const Crowd& m_crowd;
    std::vector<Charge> m_sums;
};

// Goes through one part of the range in windows, with only the threads that are alive in memory.
class Sweep {
public:
    Sweep(const Snapshot& data, const Selection& selection, const IdleRequest& request, const Idleness& empty,
          const std::vector<bool>& isSpinning)
        : m_data{data}, m_selection{selection}, m_request{request}, m_isSpinning{isSpinning}, m_result{empty}
    {
    }

    void run(TimeRange part, const std::stop_token& stop);
    const Idleness& result() const { return m_result; }
    StackSums<Charge>& stacks() { return m_stacks; }

private:
    struct Member {
        Worker& worker;
        WorkerFeed feed;
        WorkerWindow window;
        Charge queued; // since its last sample
    };

    Charge& chargeOf(NameId zone)
    {
        m_zoneCharges.resize(m_data.catalog().names.size());
        if (indexOf(zone) >= m_zoneCharges.size())
            return m_result.zones[zone];
        Charge*& known = m_zoneCharges[indexOf(zone)];
        return *(known = known != nullptr ? known : &m_result.zones[zone]);
    }

    void addUpSteps();
    void charge(Member& member, TimeRange window);
    void chargeStacks(Member& member, const Account& working, TimeRange window);

    const Snapshot& m_data;
    const Selection& m_selection;
    const IdleRequest& m_request;
    const std::vector<bool>& m_isSpinning;
    Idleness m_result;
    StackSums<Charge> m_stacks;
    std::vector<Charge*> m_zoneCharges; // by name, in m_result
    std::list<Member> m_members;
    Crowd m_crowd;
};

void Sweep::run(TimeRange part, const std::stop_token& stop)
{
    constexpr std::size_t MostNewcomers = 64;
    const auto lifeOf = [&](const Worker* worker) { return m_data.lifetime(worker->thread).clippedTo(part); };
    std::vector<Worker*> coming;
    for (Worker& worker : m_result.workers) {
        if (!lifeOf(&worker).isEmpty())
            coming.push_back(&worker);
    }
    std::ranges::sort(coming, std::greater{}, [&](const Worker* worker) { return lifeOf(worker).begin; });

    for (TimeRange window = part; !window.isEmpty(); window = {window.end, part.end}) {
        throwIfStopped(stop);
        const auto endBy = [&](Nanos time) { window.end = std::clamp(time, window.begin + 1, window.end); };
        for (Member& member : m_members)
            endBy(member.feed.horizon());
        if (coming.size() > MostNewcomers)
            endBy(lifeOf(coming.rbegin()[MostNewcomers]).begin);
        for (; !coming.empty() && lifeOf(coming.back()).begin < window.end; coming.pop_back()) {
            m_members.push_back(
                {*coming.back(), {m_data, coming.back()->thread, window.begin, m_isSpinning}});
            endBy(m_members.back().feed.horizon());
        }

        std::vector<ThreadId> threads;
        for (const Member& member : m_members)
            threads.push_back(member.worker.thread);
        for (const ThreadId thread : threads)
            endBy(spanHorizon(m_data, m_selection, thread, window.begin));
        const Pieces selected = piecesOf(selectedTimes(m_data, m_selection, threads, window, stop), window);
        m_crowd.start(window);
        for (Member& member : m_members) {
            member.window = member.feed.take(window, selected);
            m_crowd.add(member.window.present, member.window.working);
        }
        m_crowd.finish();
        addUpSteps();
        for (Member& member : m_members)
            charge(member, window);
        m_members.remove_if([&](const Member& member) { return lifeOf(&member.worker).end <= window.end; });
    }
}

void Sweep::addUpSteps()
{
    const std::span<const Crowd::Step> steps = m_crowd.steps();
    for (std::size_t index = 0; index + 1 < steps.size(); ++index) {
        const auto [time, working, present, blame] = steps[index];
        const TimeRange range{time, steps[index + 1].time};
        const auto length = double(range.length());
        const double anybody = std::min(working, 1.0);
        m_result.unattributed += length * present * (1 - anybody);
        m_result.busyTime += length * anybody;
        m_result.serialTime += length * anybody * std::clamp(2 - working, 0.0, 1.0);
        if (m_request.bucketCount > 0) {
            spread(length * working, range, m_result.range, m_result.workingCounts);
            spread(length * present, range, m_result.range, m_result.presentCounts);
        }
    }
}

void Sweep::charge(Member& member, TimeRange window)
{
    const Account working{member.window.working, m_crowd};
    member.worker.charge += working.total();
    member.worker.present += amountOf(member.window.present);
    member.worker.spinning += member.window.spinning;
    if (m_request.byStack)
        chargeStacks(member, working, window);
    if (m_request.byZone)
        forEachZone(m_data, member.worker.thread, window,
                    [&](const Event& zone) { chargeOf(zone.name) += working.in(zone.range()); });
}

// A sample is charged by the moment at which it was taken, which is fair however briefly phases alternate.
// Samples miss the time off the CPU: waiting for one goes to the next sample, and being blocked to its own
// stack.
void Sweep::chargeStacks(Member& member, const Account& working, TimeRange window)
{
    const ThreadId thread = *m_request.byStack == Grouping::ByThread ? member.worker.thread : ThreadId{};
    const auto add = [&](StackId stack, Charge charge) {
        m_stacks.add(thread, stack, charge);
        member.worker.onStacks += charge;
    };
    const Account queued{member.window.queued, m_crowd};
    LevelWalk ownLevels{member.window.working};
    Charge queuedBefore = Charge{} - member.queued;
    for (const auto& [time, weight, stack] : member.window.samples) {
        Crowd::Step step = m_crowd.at(time);
        step.working += 1 - double(ownLevels.at(time)) / Full;
        const Charge queuedNow = queued.until(time);
        add(stack, Charge{double(weight), double(weight) * step.rate()} += queuedNow - queuedBefore);
        queuedBefore = queuedNow;
    }
    member.queued = queued.total() - queuedBefore;

    for (const TrackCursor::Item& wait : member.window.waits) {
        // One that is partly idle may have got its stack from that part.
        const TimeRange range = wait.range.clippedTo(window);
        if (const Charge charge = working.in(range); charge.work > 0.9 * double(range.length()))
            add(stackIn(*m_result.idle.table, wait.value), charge - queued.in(range));
    }
}

std::size_t partCountFor(const Snapshot& data, const Pool& pool)
{
    // Each part holds a chunk of every track in memory.
    constexpr std::size_t MostParts = 4;
    constexpr std::int64_t EventsWorthAPart = 200'000;
    std::int64_t events = 0;
    for (const ThreadId thread : pool.threads) {
        for (const TrackId track : data.tracksOf(thread))
            events += data.track(track).role == Role::Zones
                          ? 0
                          : data.lane(data.lanesOf(track).front()).total.count;
    }
    return std::min({MostParts, workerCount(), std::size_t(events / EventsWorthAPart) + 1});
}

void addPart(Idleness& sum, const Idleness& part)
{
    for (std::size_t index = 0; index < sum.workers.size(); ++index) {
        const Worker& worker = part.workers[index];
        sum.workers[index].present += worker.present;
        sum.workers[index].spinning += worker.spinning;
        sum.workers[index].charge += worker.charge;
        sum.workers[index].onStacks += worker.onStacks;
        sum.present += worker.present;
        sum.charge += worker.charge;
    }
    sum.unattributed += part.unattributed;
    sum.busyTime += part.busyTime;
    sum.serialTime += part.serialTime;
    for (const auto& [name, charge] : part.zones)
        sum.zones[name] += charge;
    const double perBucket =
        double(sum.workingCounts.size()) / double(std::max<Nanos>(sum.range.length(), 1));
    for (std::size_t index = 0; index < sum.workingCounts.size(); ++index) {
        sum.workingCounts[index] += part.workingCounts[index] * perBucket;
        sum.presentCounts[index] += part.presentCounts[index] * perBucket;
    }
}

void listStacks(StackCosts& costs, const Idleness& idleness, StackSums<Charge>& sums, double Charge::* part)
{
    costs.stacks = sums.list([part](const Charge& charge) { return charge.*part; });
    // Sampling errs either way, so only what is missing from all threads together is worth showing.
    double missing = 0;
    double missingFromEach = 0;
    for (const Worker& worker : idleness.workers) {
        missing += worker.charge.*part - worker.onStacks.*part;
        missingFromEach += std::max(worker.charge.*part - worker.onStacks.*part, 0.0);
    }
    for (const Worker& worker : idleness.workers) {
        const double own = std::max(worker.charge.*part - worker.onStacks.*part, 0.0);
        costs.coverage.push_back(
            {worker.thread, {}, missing > 0 ? toWeight(own * missing / missingFromEach) : 0});
    }
}

Idleness sweepPool(const Snapshot& data, const Selection& selection, const IdleRequest& request,
                   const std::stop_token& stop)
{
    Idleness result{.pool = poolOf(data, selection), .range = selection.rangeOrAll().clippedTo(data.range())};
    for (const ThreadId thread : result.pool.threads)
        result.workers.push_back({thread});
    result.work = result.idle = {data.stacks(), request.byStack.value_or(Grouping::Together)};
    result.workingCounts = result.presentCounts = std::vector<double>(request.bucketCount);

    const std::vector<bool> isSpinning = spinningStacks(*result.idle.table);
    std::vector<Sweep> sweeps;
    for (std::size_t count = partCountFor(data, result.pool); sweeps.size() < count;)
        sweeps.emplace_back(data, selection, request, result, isSpinning);
    const Nanos length = result.range.length() / std::ssize(sweeps) + 1;
    parallelFor(sweeps.size(), [&](std::size_t index, std::size_t) {
        const Nanos begin = result.range.begin + Nanos(index) * length;
        sweeps[index].run(TimeRange{begin, begin + length}.clippedTo(result.range), stop);
    });

    for (Sweep& sweep : sweeps) {
        addPart(result, sweep.result());
        if (&sweep != &sweeps.front())
            sweeps.front().stacks().add(sweep.stacks());
    }
    if (request.byStack) {
        listStacks(result.work, result, sweeps.front().stacks(), &Charge::work);
        listStacks(result.idle, result, sweeps.front().stacks(), &Charge::idle);
    }
    return result;
}

} // namespace

Idleness blameIdleness(const Snapshot& data, const Selection& selection, const IdleRequest& request,
                       const std::stop_token& stop)
{
    // Where several tables are made, one wants the stacks, and then a single sweep serves them all.
    IdleRequest wider = request;
    if (data.memo() != nullptr && !request.byStack && !request.byZone && request.bucketCount == 0)
        wider.byStack = Grouping::Together;
    const std::size_t variant =
        wider.bucketCount * 8 + (wider.byZone ? 4 : 0) + (wider.byStack ? 1 + indexOf(*wider.byStack) : 0);
    return recall(
        data, narrowingOf(selection), std::int64_t(variant), stop,
        [&](const Snapshot& own) { return sweepPool(own, selection, wider, stop); },
        [](const Idleness& result) { return 2 * bytesIn(result.work.stacks) + 3 * bytesIn(result.workers); });
}

} // namespace dwell
