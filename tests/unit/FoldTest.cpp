#include "core/analyses/RowView.h"
#include "core/analyses/Scope.h"
#include "core/analyses/stacks/FunctionTables.h"
#include "core/analyses/stacks/Profile.h"
#include "core/base/Error.h"
#include "core/model/FunctionNames.h"
#include "core/operators/stacks/Branches.h"
#include "core/operators/stacks/SampleRuns.h"
#include "tests/support/Properties.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/TestRegistry.h"

#include <set>

namespace dwell::test {
namespace {

using Path = std::vector<Label>;

// Such as "main 0 10, work 10 10".
QString listed(const Table& table, std::initializer_list<std::string_view> keys)
{
    QStringList rows;
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
        QStringList cells;
        for (const std::string_view key : keys)
            cells.append(QString::fromStdString(RowView{table, row}.text(key)));
        rows.append(cells.join(' '));
    }
    return rows.join(", ");
}

bool hasNote(const Table& table, std::string_view part)
{
    return std::ranges::any_of(table.notes,
                               [&](const std::string& note) { return note.find(part) != std::string::npos; });
}

std::map<Path, Cost> totalsOf(const Profile& profile, BranchOptions options)
{
    Branches branches{profile.tree, profile.table(), options};
    std::map<Path, Cost> totals;
    for (std::vector open{BranchId::Root}; !open.empty();) {
        const BranchId id = open.back();
        open.pop_back();
        const Branches::Children children = branches.childrenOf(id);
        Cost sum = branches[id].self;
        for (std::size_t index = 0; index < children.count; ++index) {
            open.push_back(children[index]);
            sum += totals[branches.pathOf(children[index])] = branches[children[index]].total;
        }
        if (sum != branches[id].total)
            throw Error{"a branch is not the sum of its parts", ""};
    }
    return totals;
}

// Random stacks with recursion and inlining, on threads with zones, and every event as a plain list.
struct RandomSession : SessionFixture {
    struct Item {
        ThreadId thread;
        TimeRange range;
        std::size_t stack;
        Cost cost;
    };

    explicit RandomSession(Dice& dice)
    {
        const ModuleId module = stacks().module({.path = "/bin/random"});
        std::vector<std::pair<SiteId, Path>> sites(14);
        for (auto& [id, path] : sites) {
            Site site{module};
            for (auto left = 1 + dice.below(3); left > 0; --left) {
                site.frames.push_back({stacks().function(module, "f" + std::to_string(dice.below(9)))});
                path.push_back(Label::of(site.frames.back().function));
            }
            id = stacks().addSite(site);
        }
        std::vector ids{StackId::Empty};
        for (int left = 60; left > 0; --left) {
            const auto caller = std::size_t(dice.oneIn(4) ? 0 : dice.below(std::ssize(ids)));
            const auto& [site, frames] = sites[std::size_t(dice.below(std::ssize(sites)))];
            ids.push_back(stacks().push(ids[caller], site));
            Path path = paths[caller];
            path.insert(path.end(), frames.begin(), frames.end());
            paths.push_back(std::move(path));
        }
        paths.front() = {Label::of(FunctionId::Unknown)};
        for (int number = 0; number < 3; ++number) {
            const ThreadId thread = addThread("thread");
            for (Nanos time = 0; time < End; time += 100) {
                if (number == 0 || dice.oneIn(20))
                    addEvents(dice, thread, time, ids);
            }
        }
        data = finish(End);
    }

    void addEvents(Dice& dice, ThreadId thread, Nanos time, std::span<const StackId> ids)
    {
        const auto stack = std::size_t(dice.below(std::ssize(ids)));
        const auto stretch = [&] { return TimeRange{time + dice.below(40), time + 41 + dice.below(60)}; };
        const Nanos moment = time + dice.below(100);
        const Cost cost{dice.below(1000), 1 + dice.below(2)};
        samples().addSample(thread, moment, ids[stack], cost.weight, cost.samples);
        points.push_back({thread, {moment, moment + 1}, stack, cost});
        waits.push_back({thread, stretch(), stack});
        samples().addWait(thread, waits.back().range, ids[stack]);
        const TimeRange zone = stretch();
        const bool isWanted = dice.oneIn(2);
        addZone(thread, 0, isWanted ? "wanted" : "other", zone);
        if (isWanted)
            zones[{thread, time / 100}] = zone;
    }

    Cost selectedCost(const Item& item, const Selection& selection) const
    {
        TimeRange part =
            selection.includes(item.thread) ? item.range.clippedTo(selection.rangeOrAll()) : TimeRange{};
        const auto zone = zones.find({item.thread, item.range.begin / 100});
        if (selection.zone)
            part = part.clippedTo(zone == zones.end() ? TimeRange{} : zone->second);
        return part.isEmpty() ? Cost{} : item.cost.isZero() ? Cost{part.length(), 1} : item.cost;
    }

    static constexpr Nanos End = 500'000;
    std::vector<Path> paths{1};
    std::vector<Item> points;
    std::vector<Item> waits;
    std::map<std::pair<ThreadId, Nanos>, TimeRange> zones;
    SnapshotPtr data;
};

void compareWithTwin(const RandomSession& session, const Selection& selection, CostKind kind,
                     Grouping grouping, bool isInverted)
{
    std::map<std::pair<ThreadId, std::size_t>, Cost> costs;
    for (const auto& item : kind == CostKind::Cpu ? session.points : session.waits) {
        if (const Cost cost = session.selectedCost(item, selection); !cost.isZero())
            costs[{item.thread, item.stack}] += cost;
    }
    std::map<Path, Cost> expected;
    std::map<Label, SelfAndTotal> functions;
    for (const auto& [key, cost] : costs) {
        Path path = session.paths[key.second];
        functions[path.back()].self += cost;
        for (const Label label : std::set(path.begin(), path.end()))
            functions[label].total += cost;
        if (isInverted)
            std::ranges::reverse(path);
        if (grouping == Grouping::ByThread)
            path.insert(path.begin(), {Label::Thread, std::uint32_t(key.first)});
        for (; !path.empty(); path.pop_back())
            expected[path] += cost;
    }
    const Profile profile = profileOf(*session.data, selection, kind, grouping, {});
    RC_ASSERT((totalsOf(profile, {isInverted}) == expected));
    RC_ASSERT(profile.hottest().size() == functions.size());
    for (const auto& [label, cost] : functions)
        RC_ASSERT((profile.functions[label.id].self == cost.self &&
                   profile.functions[label.id].total == cost.total));
}

// One thread, with a sample each millisecond.
struct SampledSession : SessionFixture {
    void add(StackId stack, int count)
    {
        for (; count > 0; --count)
            samples().addSample(thread, now += Millisecond, stack, Millisecond);
    }
    void add(std::string_view functions, int count) { add(stack(functions), count); }

    ThreadId thread = addThread("main");
    Nanos now = 0;
};

} // namespace

class FoldTest : public QObject {
    Q_OBJECT

private slots:
    void treesMatchTheirTwin()
    {
        QVERIFY(holdsForAll(6, [](Dice& dice) {
            const RandomSession session{dice};
            for (int round = 0; round < 16; ++round) {
                Selection selection;
                if (const Nanos begin = dice.below(RandomSession::End); dice.oneIn(2))
                    selection.range = {begin, begin + dice.ofAnySize(20)};
                if (dice.oneIn(3))
                    selection.threads = {ThreadId{0}, ThreadId{2}};
                if (dice.oneIn(2))
                    selection.zone = session.data->findName("wanted");
                compareWithTwin(session, selection, round & 1 ? CostKind::Cpu : CostKind::Waiting,
                                round & 2 ? Grouping::ByThread : Grouping::Together, (round & 4) != 0);
            }
        }));
    }

    void tablesCountRecursionOnce()
    {
        SampledSession session;
        session.add("main;sort;sort;sort;swap", 60);
        session.add("main;sort", 30);
        session.add("main;swap", 10);
        const SnapshotPtr data = session.finish(Second);
        QCOMPARE(
            listed(functionsTable(*data, {}, {}),
                   {"function", "module", "self_samples", "total_ns", "total_percent"}),
            "swap fixture 70 70.0 ms 70.0%, sort fixture 30 90.0 ms 90.0%, main fixture 0 100 ms 100.0%");
        QCOMPARE(listed(callersTable(*data, {}, {}), {"function", "total_samples"}), "sort 60, main 10");
        std::vector<std::string> notes;
        const Selection sort = resolveSelection(*data, {.function = "sort"}, notes);
        QCOMPARE(listed(callersTable(*data, sort, {}), {"function", "total_samples"}), "main 90, sort 60");
        QCOMPARE(listed(calleesTable(*data, sort, {}), {"function", "total_samples"}), "sort 60, swap 60");
        QCOMPARE(listed(stacksTable(*data, {}, {}), {"stack", "samples"}),
                 "main;sort;sort;sort;swap 60, main;sort 30, main;swap 10");
        QCOMPARE(listed(modulesTable(*data, {}, {}), {"module", "total_samples"}), "fixture 100");
        const Table missing =
            callersTable(*data, resolveSelection(*data, {.function = "nothing"}, notes), {});
        QVERIFY(missing.rows.empty() && notes.size() == 1);

        const Table findings = findingsTable(*data, {}, {});
        QCOMPARE(
            RowView(findings, 1).text("finding"),
            "The hottest function is swap in fixture: 70.0 ms without its callees, 70.0% of 100 samples.");
        QCOMPARE(findings.rows[2].evidence, sort);
    }

    void linesSeparateOwnCostFromCalls()
    {
        SampledSession session;
        StackBuilder& stacks = session.stacks();
        const FunctionId outer = stacks.function(ModuleId::None, "outer");
        const FileId file = stacks.file("a.c");
        const SiteId own = stacks.addSite({.frames = {{outer, file, 7}}});
        const SiteId inlining = stacks.addSite(
            {.frames = {{outer, file, 9}, {stacks.function(ModuleId::None, "inner"), file, 2}}});
        session.add(stacks.push(stacks.push(StackId::Empty, own), own), 5);
        session.add(stacks.push(StackId::Empty, inlining), 3);
        const SnapshotPtr data = session.finish(Second);
        QCOMPARE(listed(linesTable(*data, {}, {}), {"file", "line", "self_samples", "total_samples"}),
                 "a.c 7 5 5, a.c 9 0 3");
    }

    void unsampledTimeIsChargedToNoFunction()
    {
        SampledSession session;
        session.add("main", 300);
        session.builder()
            .lane(session.track(session.thread, Role::Running))
            .append({.start = 0, .end = 400 * Millisecond});
        session.samples().addSample(session.addThread("unwatched"), 0, session.stack("main"), Millisecond);
        const SnapshotPtr data = session.finish(Second);
        const Table table = functionsTable(*data, {}, {});
        QCOMPARE(listed(table, {"function", "self_ns", "self_percent"}), "main 301 ms 100.0%");
        QVERIFY(hasNote(table, "No sample covers 100 ms of CPU time (24.9%)") &&
                hasNote(table, "in the kernel"));
        QVERIFY(hasNote(table, "of 1 thread is unknown"));
        const Path path{{Label::Thread, 0}, {Label::Unsampled}};
        QCOMPARE(
            totalsOf(profileOf(*data, {}, CostKind::Cpu, Grouping::ByThread, {}), {true}).at(path).weight,
            100 * Millisecond);
    }

    void notesSayWhatIsDoubtful()
    {
        SampledSession session;
        StackBuilder& stacks = session.stacks();
        const ModuleId module = stacks.module({.path = "/lib/libz.so.1"});
        session.add(stacks.push(StackId::Truncated,
                                stacks.siteOf(module, stacks.function(module, "libz.so.1+0x10", false))),
                    1);
        session.add("main", 3);
        const Table table = functionsTable(*session.finish(Second), {}, {});
        QVERIFY(hasNote(table, "missing for 25.0% of the samples, in libz.so.1"));
        QVERIFY(hasNote(table, "1 stack (25.0%) could not be followed") && hasNote(table, "only 4 samples"));

        SessionFixture refused;
        refused.builder().info().sources.push_back(
            {"Call stacks", Availability::Missing, "it is static", "link it dynamically"});
        QVERIFY(hasNote(functionsTable(*refused.finish(Second), {}, {}),
                        "it is static. Fix: link it dynamically"));
    }

    void otherWeightsAreNotTimes()
    {
        SessionFixture session;
        SampleBuilder cycles{session.builder(), Source::Import, session.builder().intern("cycles")};
        const ThreadId thread = session.addThread("main");
        cycles.addSample(thread, 1, session.stack("a"), 300, 2);
        cycles.addSample(thread, 2, session.stack("b"), 100, 5);
        QCOMPARE(listed(functionsTable(*session.finish(10), {}, {}),
                        {"function", "self_samples", "self_ns", "self_percent"}),
                 "a 2 – 75.0%, b 5 – 25.0%");
    }

    void openWaitsAreClippedAndPolledOnesEstimated()
    {
        SessionFixture session;
        const TrackId track = session.builder().addTrack(
            {.role = Role::Waits, .source = Source::Proc, .thread = session.addThread("main")});
        session.builder().lane(track).append({.start = 0, .end = 200, .value = Value(session.stack("read"))});
        const Event open{.start = 500, .end = 1000, .value = Value(session.stack("poll"))};
        const SnapshotPtr stored = session.finish(1000);
        Catalog catalog = stored->catalog();
        catalog.openSpans.push_back({track, 0, open});
        const Snapshot data{std::move(catalog), {stored, &stored->store()}};
        const Table table = waitsTable(data, {.range = TimeRange{100, 800}}, {});
        QCOMPARE(listed(table, {"function", "self_ns"}), "poll 300 ns, read 100 ns");
        QVERIFY(hasNote(table, "estimates"));
    }

    void zonesFoldLikeStacks()
    {
        SessionFixture session;
        const ThreadId thread = session.addThread("main");
        session.addZone(thread, 0, "outer", {0, 100}, 30);
        session.addZone(thread, 1, "inner", {10, 40});
        const SnapshotPtr data = session.finish(100);
        const Label outer{Label::Zone, std::uint32_t(*data->findName("outer"))};
        const Label inner{Label::Zone, std::uint32_t(*data->findName("inner"))};
        const Profile profile = profileOf(*data, {}, CostKind::Zones, Grouping::Together, {});
        QCOMPARE(totalsOf(profile, {}).at({outer}).weight, 100);
        QCOMPARE(totalsOf(profile, {true}).at({outer}).weight, 70);
        QCOMPARE(totalsOf(profile, {true}).at({inner, outer}).weight, 30);
    }

    void startUpFramesHideButKeepTheirCost()
    {
        SampledSession session;
        session.add("program+0x10;__libc_start_main;__libc_start_call_main;main;clone", 5);
        session.add("clone3;start_thread;work", 3);
        session.add("clone3;start_thread", 1);
        const Profile profile = profileOf(*session.finish(Second), {}, CostKind::Cpu, Grouping::Together, {});
        const auto pathsOf = [&](BranchOptions options) {
            std::set<std::string> texts;
            for (const auto& [path, cost] : totalsOf(profile, options)) {
                std::string text;
                for (const Label label : path)
                    text += profile.nameOf(label) + " ";
                texts.insert(text + std::to_string(cost.samples));
            }
            return texts;
        };
        QCOMPARE(pathsOf({}), (std::set<std::string>{"main 5", "main clone 5", "start_thread 1", "work 3"}));
        QCOMPARE(pathsOf({true}),
                 (std::set<std::string>{"clone 5", "clone main 5", "start_thread 1", "work 3"}));
        QCOMPARE(pathsOf({false, false}).size(), 8U);
    }

    void deepAndDamagedStacksAreSafe()
    {
        SampledSession session;
        StackId stack = session.stack("again");
        for (int depth = 1; depth < 100'000; ++depth)
            stack = session.stacks().push(stack, SiteId{2});
        session.add(stack, 2);
        session.add(StackId{4'000'000}, 1);
        const SnapshotPtr data = session.finish(Second);
        QCOMPARE(listed(functionsTable(*data, {}, {}), {"function", "total_samples"}),
                 "again 2, [unknown] 1");
        const std::stop_source stop;
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, functionsTable(*data, {}, stop.get_token()));
    }

    void runsKeepOneMarkedSampleAmongMany()
    {
        SampledSession session;
        session.add("main;a", 5000);
        session.add("main;rare;b", 1);
        session.add("main;b", 4998);
        const SnapshotPtr data = session.finish(10 * Second);
        const FunctionId rare = functionsNamed(*data->stacks(), "rare").front();
        const LaneId lane = data->lanesOf(data->tracksWith(Role::Samples).front()).front();
        const SampleRuns found = findSampleRuns(*data, rare, {&lane, 1}, data->range(), 4 * Second, {});
        QStringList runs;
        for (const SampleRun& run : found.lanes.at(lane))
            runs.append(QString{"%1 %2/%3"}
                            .arg((*found.table)[run.function].name.c_str())
                            .arg(run.marked)
                            .arg(run.count));
        QCOMPARE(runs, (QStringList{"a 0/3999", "b 1/4000", "b 0/2000"}));
        QCOMPARE(found.lanes.at(lane)[1].example, 5000);
    }

    void namesShorten()
    {
        for (const auto& [name, expected] : std::initializer_list<std::pair<const char*, const char*>>{
                 {"void std::vector<std::pair<int, int> >::assign<char*>(char*, char*)",
                  "std::vector<…>::assign<…>"},
                 {"(anonymous namespace)::run(void (*)(int)) const", "run"},
                 {"std::_Function_handler<void (int, long), run(int, "
                  "char)::{lambda(int)#2}>::_M_invoke(std::_Any_data const&)",
                  "run::{lambda#2}"},
                 {"std::_Function_handler<void (int), void (*)(int)>::_M_invoke(std::_Any_data const&)",
                  "std::_Function_handler<…>::_M_invoke"},
                 {"main::{lambda(int)#1}::operator()(int) const", "main::{lambda#1}::operator()"},
                 {"bool operator< <int>(A<int>, A<int>)", "operator<<…>"},
                 {"bool std::operator==<char>(S, S)", "std::operator==<…>"},
                 {"Out::operator<<(int)", "Out::operator<<"},
                 {"operator new[](unsigned long)", "operator new[]"},
                 {"text[abi:cxx11](int) [clone .cold]", "text [clone .cold]"},
                 {"auto f<(1>2)>(int)", "f<…>"},
                 {"<alloc::vec::Vec<T> as core::ops::Drop>::drop",
                  "<alloc::vec::Vec<…> as core::ops::Drop>::drop"},
                 {"<module> (app.py:3)", "<module> (app.py:3)"},
                 {"broken<(", "broken<("}})
            QCOMPARE(QString::fromStdString(shortNameOf(name)), QString{expected});
    }

    void typedNamesFindTheBestFit()
    {
        SampledSession session;
        session.add("int a::sum<int>(int)", 1);
        session.add("long a::sum<long>(long)", 2);
        session.add("checksum", 5);
        const SnapshotPtr data = session.finish(Second);
        const auto found = [&](const char* typed) {
            std::vector<std::string> notes;
            return (*data->stacks())[*resolveSelection(*data, {.function = typed}, notes).function].name;
        };
        QCOMPARE(found("sum"), "long a::sum<long>(long)");
        QCOMPARE(found("a::sum<…>"), "long a::sum<long>(long)");
        QCOMPARE(found("a::sum<int>"), "int a::sum<int>(int)");
    }
};

DWELL_TEST(FoldTest);

} // namespace dwell::test

#include "FoldTest.moc"
