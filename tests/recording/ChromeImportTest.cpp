#include "tests/recording/DamagedTraces.h"
#include "tests/support/ImportedTrace.h"
#include "tests/support/TestRegistry.h"

#include <fmt/format.h>

using namespace dwell;
using namespace dwell::test;

namespace {

// Events are written with ' for ", which moc cannot take in raw strings.
std::string json(std::string text)
{
    std::ranges::replace(text, '\'', '"');
    return text;
}

std::string whole(std::string_view name, std::int64_t start, std::int64_t duration, int tid = 1)
{
    return json(fmt::format("{{'ph':'X','pid':1,'tid':{},'name':'{}','ts':{},'dur':{}}},\n", tid, name, start,
                            duration));
}

std::string everyPhase()
{
    return json(
        "{'traceEvents':["
        "{'ph':'M','pid':'GPU','tid':'stream 7','name':'process_name','args':{'name':'card'}},"
        "{'ph':'X','pid':'GPU','tid':'stream 7','name':'gemm','ts':'5','dur':'2.5','args':{'grid':[1, 2]}},"
        "{'ph':'B','pid':1,'tid':7,'name':'caf\\u00e9 \\'}','ts':1,'args':{'in':'a\\\\b'}},"
        "{'ph':'E','pid':1,'tid':7,'ts':9,'args':{'out':2}},"
        "{'ph':'M','pid':1,'tid':7,'name':'thread_name','args':{'name':'main'}},"
        "{'ph':'i','pid':2,'tid':7,'name':'tick','ts':2},"
        "{'ph':'C','pid':1,'name':'heap','ts':3,'args':{'used':4,'free':'6.5'}},"
        "{'ph':'C','pid':1,'name':'heap','ts':1,'args':{'used':8}},"
        "{'ph':'C','pid':1,'name':'fps','ts':1,'args':{'value':60}},"
        "{'ph':'s','pid':1,'tid':7,'name':'flow','ts':2,'id':1},{'ph':'?','ts':2},{}]}");
}

} // namespace

class ChromeImportTest : public QObject {
    Q_OBJECT

private slots:
    void readsEveryWrapping()
    {
        const std::string events = whole("a", 0, 10) + whole("b", 2, 3);
        const std::string closed = "[" + events.substr(0, events.size() - 2) + "]";
        const std::string large =
            json("{'other':{'traceEvents':['" + std::string(600'000, ']') + "']},'traceEvents':");
        for (const auto& [text, isComplete] : std::vector<std::pair<std::string, bool>>{
                 {closed, true},
                 {"[" + events + "]", true},
                 {"\xef\xbb\xbfTrace of run [3]\r\n\r\n" + closed + "\r\n", true},
                 {large + closed + json(",'unit':'ms'}"), true},
                 {events, true},
                 {"[" + events, false},
                 {"[" + events + whole("c", 4, 1).substr(0, 30), false},
                 {json("{'traceEvents':") + closed, false}}) {
            const ImportedTrace trace{text};
            QCOMPARE(trace.rows("zones", {"name", "total_ns", "self_ns"}), "a 10000 7000; b 3000 3000");
            QCOMPARE(trace.isComplete(), isComplete);
        }
    }

    // The ends of events are sought many bytes at a time.
    void findsTheEndOfAnEventAtAnyOffset()
    {
        std::string events;
        for (std::size_t shift = 0; shift < 40; ++shift)
            events += json(fmt::format("{{'args':{{'a':'{0}}}\\'{0}]','b':[{{}},'\\\\']}},'ph':'X','name':'z'"
                                       ",'pid':5.0,'tid':6.0,'ts':{1},'dur':1}},",
                                       std::string(shift, 'x'), 2 * shift));
        const ImportedTrace trace{"[" + events + "]"};
        QCOMPARE(trace.rows("zones", {"name", "count"}), "z 40");
        QCOMPARE(trace.rows("threads", {"pid", "tid"}), "5 6");
    }

    void staysInsideADamagedArray()
    {
        const ImportedTrace trace{
            "[" + whole("a", 0, 1) +
            json("{'ph':'P','name':'ProfileChunk','ts':2,'args':{'data':{'timeDeltas':['k':],'x':1}}}]")};
        QCOMPARE(trace.rows("zones", {"name", "count"}), "a 1");
    }

    void keepsEveryNanosecond()
    {
        const ImportedTrace trace{
            json("[{'ph':'B','name':'a','ts':1798910709630604.001},{'ph':'E','ts':1.798910709630604124e15},"
                 "{'ph':'X','name':'b','ts':1798910709630605,'dur':0.0006}]")};
        QCOMPARE(trace.rows("zones", {"name", "total_ns"}), "a 123; b 1");
        QCOMPARE(trace.rows("summary", {"start_ns", "duration_ns"}), "1798910709630604001 1000");
    }

    void readsNamesCountersAndArguments()
    {
        const ImportedTrace trace{everyPhase()};
        QCOMPARE(trace.zoneLanes(), QString::fromUtf8("0 café \"} in: a\\b\nout: 2; 0 gemm grid: [1,2]"));
        QCOMPARE(trace.rows("threads", {"name"}), "-; main; stream 7");
        QCOMPARE(trace.rows("plots", {"name", "count", "last"}), "fps 1 60; heap free 1 6.5; heap used 2 4");
        DWELL_CONTAINS(trace.outcome().errors, "skipped 2 events: flow events (1), phase ? (1)");
    }

    void nestsEqualSlicesAsTheyWereWritten()
    {
        QCOMPARE(ImportedTrace{"[" + whole("top", 0, 9) + whole("outer", 1, 5) + whole("inner", 1, 5) + "]"}
                     .zoneLanes(),
                 "0 top; 1 outer; 2 inner");
        QCOMPARE(ImportedTrace{"[" + whole("inner", 1, 5) + whole("outer", 1, 5) + whole("top", 0, 9) + "]"}
                     .zoneLanes(),
                 "0 top; 1 outer; 2 inner");
    }

    void countsUnfinishedZonesApart()
    {
        const ImportedTrace trace{
            json("[{'ph':'E','ts':0},{'ph':'B','name':'open','ts':1},{'ph':'B','name':'a','ts':2},"
                 "{'ph':'X','name':'endless','ts':3},{'ph':'E','ts':7}]")};
        QCOMPARE(trace.rows("zones", {"name", "count", "unfinished"}), "a 1 0; endless 0 1; open 0 1");
        DWELL_CONTAINS(trace.outcome().errors, "zone ends without a beginning (1)");
    }

    // Trees of slices and pairs in any order, and on another thread slices that overlap at will.
    void agreesWithPlainSums()
    {
        QVERIFY(holdsForAll(8, [](Dice& dice) {
            std::vector<std::string> events;
            std::map<std::string, std::array<std::int64_t, 2>> sums;
            std::int64_t now = 0;
            const std::function<std::int64_t(int)> grow = [&](int depth) {
                const std::string name = fmt::format("z{}", dice.below(5));
                const std::int64_t start = now += 1 + dice.below(5);
                std::int64_t inside = 0;
                for (std::int64_t count = depth < 5 ? dice.below(5) : 0; count > 0; --count)
                    inside += grow(depth + 1);
                now += 1 + dice.below(5);
                if (dice.oneIn(2)) {
                    events.push_back(whole(name, start, now - start));
                } else {
                    for (const auto& [phase, time] : {std::pair{'B', start}, {'E', now}})
                        events.push_back(json(fmt::format(
                            "{{'ph':'{}','pid':1,'tid':1,'name':'{}','ts':{}}},", phase, name, time)));
                }
                sums[name] = {sums[name][0] + now - start, sums[name][1] + now - start - inside};
                return now - start;
            };
            std::int64_t overlapping = 0;
            for (int count = 0; count < 100; ++count) {
                grow(0);
                const std::int64_t duration = dice.below(50);
                events.push_back(whole("free", dice.below(300), duration, 2));
                overlapping += duration;
            }
            std::ranges::shuffle(events, std::mt19937_64{dice.bits()});
            const ImportedTrace trace{fmt::format("[{}]", fmt::join(events, ""))};
            const QJsonArray rows = reportRows(trace.session(), "zones");
            RC_ASSERT(rowWhere(rows, "name", "free")["total_ns"].toInteger() == overlapping * 1000);
            RC_ASSERT(trace.outcome().errors.contains("without nesting"));
            for (const auto& [name, sum] : sums) {
                const QJsonObject row = rowWhere(rows, "name", name.c_str());
                RC_ASSERT(row["total_ns"].toInteger() == sum[0] * 1000);
                RC_ASSERT(row["self_ns"].toInteger() == sum[1] * 1000);
            }
        }));
    }

    void makesRequestsOfAsyncSpans()
    {
        const auto event = [](char phase, std::string_view name, int time, std::string_view more) {
            return json(
                fmt::format("{{'ph':'{}','name':'{}','ts':{},'tid':{},{}}},", phase, name, time, time, more));
        };
        const ImportedTrace trace{
            "[" + event('F', "old", 9, "'id':'x'") + event('S', "old", 1, "'id':'x'") +
            event('T', "old", 4, "'id':'x','args':{'step':'send'}") + event('b', "twice", 1, "'id':1") +
            event('b', "twice", 2, "'id':1") + event('e', "twice", 3, "'id':1") +
            event('e', "twice", 8, "'id':1") + event('b', "kinds", 1, "'id':1,'cat':'a'") +
            event('b', "kinds", 2, "'id':1,'cat':'b'") + event('e', "kinds", 3, "'id':1,'cat':'a'") +
            event('b', "far", 1, "'pid':1,'id2':{'global':'0x2'}") +
            event('e', "far", 6, "'pid':2,'id2':{'global':'0x2'}") +
            event('b', "near", 1, "'pid':1,'id2':{'local':'0x2'}") +
            event('e', "near", 6, "'pid':2,'id2':{'local':'0x2'}") + "]"};
        QCOMPARE(trace.rows("requests", {"name", "step", "count", "unmatched", "max_ns"}),
                 "far - 1 0 5000; kinds - 1 1 2000; near - 0 2 -; old - 1 0 8000; old send 1 0 5000; twice - "
                 "2 0 7000");
        QCOMPARE(trace.rows("zones", {"name"}), "");

        const ImportedTrace nested{"[" + event('b', "a", 1, "'id':1") + event('b', "b", 2, "'id':1") +
                                   event('b', "c", 3, "'id':1") + event('e', "b", 5, "'id':1") +
                                   event('e', "", 8, "'id':1") + event('e', "", 9, "'id':1") + "]"};
        QCOMPARE(nested.rows("requests", {"name", "unmatched", "max_ns"}), "a 0 8000; b 0 3000; c 0 5000");
    }

    void readsSamples()
    {
        const ImportedTrace frames{json("{'traceEvents':[{'ph':'P','ts':3,'sf':2}],'samples':[{'ts':'1','sf':"
                                        "2},{'ts':2,'sf':1},{'ts':4,'sf':3}],"
                                        "'stackFrames':{'1':{'name':'main'},'2':{'name':'work','parent':1},'"
                                        "3':{'name':'loop','parent':3}}}")};
        DWELL_CONTAINS(frames.rows("functions", {"function", "self_samples", "total_samples"}),
                       "loop 1 1; main 1 3; work 2 2");
        const ImportedTrace v8{
            json("[{'ph':'P','name':'Profile','id':'0x1','ts':5,'args':{'data':{'startTime':5}}},"
                 "{'ph':'P','name':'ProfileChunk','id':'0x1','tid':9,'ts':50,'args':{'data':{'cpuProfile':{'"
                 "nodes':["
                 "{'id':1,'callFrame':{'functionName':'(root)'}},{'id':2,'parent':1,'callFrame':{'"
                 "functionName':'f','url':'a.js'}},"
                 "{'id':3,'parent':2,'callFrame':{'functionName':''}}],'samples':[3,2,3]},'timeDeltas':[10,-"
                 "2,5]}}}]")};
        QCOMPARE(v8.rows("functions", {"function", "self_samples", "total_samples"}),
                 "(anonymous) 2 2; f 1 3");
        QCOMPARE(v8.rows("summary", {"start_ns"}), "13000");
    }

    void bringsKernelEventsOntoOneClock()
    {
        const ImportedTrace trace{
            json("{'traceEvents':[{'ph':'X','pid':4,'tid':5,'name':'a','ts':2000100,'dur':100}],'"
                 "systemTraceEvents':'# tracer: nop\\n"
                 " app-5 [000] ...1 10.000000: tracing_mark_write: trace_event_clock_sync: parent_ts=2.0\\n"
                 " <idle>-0 [000] d..3 10.000050: sched_switch: prev_comm=swapper prev_pid=0 prev_prio=120 "
                 "prev_state=R ==> next_comm=app next_pid=5 next_prio=120\\r\\n"
                 " app-5 [000] d..3 10.000300: sched_switch: prev_comm=app prev_pid=5 prev_prio=120 "
                 "prev_state=S ==> next_comm=swapper next_pid=0 next_prio=120'}")};
        QCOMPARE(trace.rows("threads", {"pid", "tid", "running_ns"}), "4 5 250000");
        QCOMPARE(trace.rows("zones", {"name", "count"}, {"--from", "100us", "--to", "101us"}), "a 1");
    }

    void passesOverDamagedEvents()
    {
        const ImportedTrace trace{"[" + whole("a", 0, 1) + json("{'ph':'X','name':'torn,\n{'ph' 'X'},\n") +
                                  whole("half \xc3", 2, 1) + whole("C:\\src", 4, 1) +
                                  whole("far", 4'000'000'000'000'000, 1) + "]"};
        QCOMPARE(trace.rows("zones", {"name"}), "C:\\src; a; half \\xc3");
        DWELL_CONTAINS(trace.outcome().errors, "damaged events (2), events with impossible times (1)");
        QVERIFY(importDamagedCopies(everyPhase()) > 200);
    }

    void hasLimits()
    {
        std::string deep = json("[{'ph':'i','ts':0,'args':{'a':") + std::string(100'000, '[') +
                           std::string(100'000, ']') + "}},";
        for (int depth = 0; depth < 1030; ++depth)
            deep += whole("z", depth, 4000 - 2 * depth);
        DWELL_CONTAINS(ImportedTrace{deep + "]"}.outcome().errors,
                       "skipped 6 events: zones nested too deep (6)");
        const ImportedTrace large{json("[{'ph':'i','ts':0,'name':'") + std::string(66 << 20, 'x') +
                                  json("'}]")};
        QVERIFY(large.wasRefused());
        DWELL_CONTAINS(large.outcome().errors, "more than 64");
        for (const char* other : {"{'name':'package','version':1}", "[1,2,3]", "[]", "{'traceEvents':[]}",
                                  "[{'ph':7.4,'name':'water'}]"})
            QVERIFY2(ImportedTrace{json(other)}.wasRefused(), other);
    }
};

DWELL_TEST(ChromeImportTest);
#include "ChromeImportTest.moc"
