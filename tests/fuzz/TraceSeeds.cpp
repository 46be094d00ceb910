#include "core/base/FileDescriptor.h"
#include "core/model/TraceCategories.h"
#include "tests/fuzz/Targets.h"
#include "tests/support/KernelTraces.h"
#include "tests/support/PerfettoWriter.h"

#include <fmt/core.h>

#include <QByteArray>

#include <algorithm>

#include <sys/mman.h>

namespace dwell::fuzz {
namespace {

using test::ftraceEvent;
using test::packet;
using test::Proto;
using Numbers = std::vector<std::int64_t>;

std::string writtenBy(const auto& write)
{
    const FileDescriptor file{::memfd_create("seed", MFD_CLOEXEC)};
    const std::string path = "/proc/self/fd/" + std::to_string(file.get());
    write(path);
    return readFile(path).value_or("");
}

std::string deflated(const std::string& plain)
{
    return qCompress(QByteArray::fromStdString(plain)).mid(4).toStdString();
}

std::string kernelLines(std::initializer_list<std::string_view> events)
{
    std::string text;
    for (int time = 0; const std::string_view event : events)
        text += fmt::format("app-11 (10) [001] d..2 1.{:06}: {}\n", time += 7, event);
    return text;
}

std::string asJson(std::string text)
{
    std::ranges::replace(text, '\'', '"');
    return text;
}

std::string trackEventAt(std::int64_t time, const Proto& fields)
{
    return packet({{8, time}, {10, 1}, {11, fields}});
}

} // namespace

Inputs kernelTextSeeds()
{
    const std::string tasks = kernelLines(
        {"sched_switch: swapper/1:0 [120] R ==> app:11 [120]",
         "task_newtask: pid=12 comm=io clone_flags=10f00",
         "sched_process_fork: comm=app pid=11 child_comm=io child_pid=13",
         "sched_wakeup_new: comm=io pid=12 prio=120", "task_rename: pid=12 oldcomm=io newcomm=disk",
         "sched_waking: comm=disk pid=12 prio=120", "sched_wakeup: disk:12 [120] success=1 CPU:000",
         "sched_process_exit: comm=app pid=11 prio=120", "sched_switch: app:11 [120] X ==> disk:12 [120]"});
    const std::string power = kernelLines(
        {"cpu_frequency: state=500 cpu_id=1", "cpu_idle: state=1 cpu_id=1",
         "cpu_frequency_limits: min=100 max=900 cpu_id=1", "cpu_idle: state=4294967295 cpu_id=1",
         "cpuhp_enter: cpu: 0001 target:   0 step: 5 (f)", "cpuhp_enter: cpu: 0001 target: 200 step: 5 (f)",
         "clk_set_rate: bus 5000", "clock_enable: bus state=1 cpu_id=0", "clk_disable: bus",
         "devfreq_frequency: dev_name=gpu freq=300 prev_freq=1", "cdev_update: type=fan target=2",
         "thermal_temperature: thermal_zone=soc id=0 temp=41000", "sched_overutilized: overutilized=1",
         "cpu_frequency: state=900 cpu_id=1", "sched_overutilized: overutilized=0"});
    const std::string markers = kernelLines(
        {"tracing_mark_write: B|10|draw", "print: 0xffff24s: B|10|inner", "0: S|10|load|7", "0: E",
         "print: ip=tracing_mark_write buf=E|10|", "0: F|10|load|7", "0: G|10|track|draw|7",
         "0: H|10|track|7", "0: C|10|fps|-2.5", "0: I|10|hello",
         "0: trace_event_clock_sync: realtime_ts=1700000000000",
         "0: cpu_frequency_devlib: state=700 cpu_id=1", "sys_read(fd: 3)", "mutex_unlock <-read"});
    return {writtenBy([](const std::string& path) { test::writeFtraceText(path, {12, 2, 3}); }),
            "# entries-in-buffer/entries-written: 10/12   #P:2\n" + tasks + "CPU:1 [LOST 3 EVENTS]\n" +
                markers,
            "cpus=2\n" + power + "CPU:1 [12 EVENTS DROPPED]\n 1)   0.5 us    |  name();\n",
            ("# latency: 0 us, #10/12, CPU#0 | (#P:8)\n a-12  3d.s2   17us+: cpu_idle: state=0 cpu_id=3\n"
             "a-12 [003]-0x9 123456: 0: B|1|a\nmy-1: a-12 [003] 5.5: (+3) 0: E\n"),
            "<!DOCTYPE html>\n<script class=\"trace-data\" type=\"application/text\">\nPROCESS DUMP\n"
            "USER PID PPID VSZ RSS WCHAN PC S NAME COMM\nroot 10 1 5 5 x 0 S /bin/app app\n"
            "USER PID TID CMD\nroot 10 11 main\n</script>\n<script class=\"trace-data\">\n" +
                markers + "</script>\n",
            "<html>\nvar linuxPerfData = \"\\\na-1 [000] 1.5: 0: B|1|a\\n\\\na-1 [000] 2.5: 0: E\\n\";\n",
            "TRACE:\n" + deflated(tasks)};
}

Inputs traceDatSeeds()
{
    Inputs seeds;
    for (const test::DatOptions& options :
         std::initializer_list<test::DatOptions>{{.lostOnCpu0 = 3},
                                                 {.isBigEndian = true, .longSize = 4, .isFromGpuvis = true},
                                                 {.version = 7, .wakesInInstance = true},
                                                 {.version = 7, .isCompressed = true}}) {
        seeds.push_back(
            writtenBy([&](const std::string& path) { test::writeTraceDat(path, {40, 1, 3}, options); }));
    }
    return seeds;
}

Inputs chromeSeeds()
{
    return {
        asJson("[{'ph':'X','pid':'GPU','tid':'s 7','name':'a','ts':'5','dur':2.5,'args':{'g':[1, 2]}},"
               "{'ph':'B','pid':1,'tid':7,'name':'caf\\u00e9','ts':1,'args':{'in':'a\\\\b'}},"
               "{'ph':'X','pid':1,'tid':7,'name':'b','ts':2,'dur':3},"
               "{'ph':'X','pid':1,'tid':7,'name':'c','ts':4,'dur':9},{'ph':'E','pid':1,'tid':7,'ts':9},"
               "{'ph':'M','pid':1,'tid':7,'name':'thread_name','args':{'name':'main'}},"
               "{'ph':'M','pid':1,'name':'process_labels','args':{'labels':'tab'}},{}]"),
        asJson("{'ph':'C','pid':1,'name':'heap','ts':3,'id':2,'args':{'used':4,'free':'6.5'}}\n"
               "{'ph':'i','name':'tick','ts':2}\n{'ph':'b','name':'job','ts':2,'id':'0x1f','cat':'io'}\n"
               "{'ph':'S','name':'old','ts':3,'id2':{'global':4},'scope':'s'}\n"
               "{'ph':'T','name':'old','ts':4,'id2':{'global':4},'scope':'s','args':{'step':'wait'}}\n"
               "{'ph':'F','name':'old','ts':5,'id2':{'global':4},'scope':'s'}\n"
               "{'ph':'e','name':'job','ts':6,'id':'0x1f','cat':'io'}\n"),
        asJson(fmt::format("[{{'ph':'b','name':'f','ts':1,'id':1,'cat':'{0}'}},"
                           "{{'ph':'b','name':'r','ts':1,'id':2,'cat':'{1}'}},"
                           "{{'ph':'b','name':'s','ts':2,'id':2,'cat':'{1}','args':{{'{2}':'r'}}}},"
                           "{{'ph':'e','name':'s','ts':3,'id':2,'cat':'{1}','args':{{'{2}':'r'}}}},"
                           "{{'ph':'e','name':'r','ts':4,'id':2,'cat':'{1}'}},"
                           "{{'ph':'e','name':'f','ts':5,'id':1,'cat':'{0}'}}]",
                           FrameCategory, RequestCategory, StepOfArgument)),
        asJson("{'traceEvents':[{'ph':'P','name':'Profile','id':1,'ts':1,'args':{'data':{'startTime':1}}},"
               "{'ph':'P','name':'ProfileChunk','id':1,'ts':2,'args':{'data':{'cpuProfile':{'nodes':["
               "{'id':1,'children':[2],'callFrame':{'functionName':'(root)'}},"
               "{'id':2,'parent':1,'callFrame':{'functionName':'f','url':'a.js','lineNumber':3}}],"
               "'samples':[2,1]},'timeDeltas':[5,6]}}}],'other':[{'a':']'}],'samples':[{'ts':4,'sf':2}],"
               "'stackFrames':{'1':{'name':'main','category':'app'},'2':{'name':'f','parent':1}}}"),
        asJson("{'traceEvents':[{'ph':'X','pid':10,'tid':11,'name':'a','ts':2000000,'dur':5}],"
               "'systemTraceEvents':'a-11 [000] 1.5: 0: trace_event_clock_sync: parent_ts=2.0\\n"
               "a-11 [000] 1.6: sched_switch: a:11 [120] S ==> b:12 [120]\\na-12 [000] 1.7: 0: B|10|z\\n'}")};
}

Inputs perfettoSeeds()
{
    const Proto compact{{5, "app"},          {5, "io"},          {1, Numbers{1000, 3000}}, {2, Numbers{0, 1}},
                        {3, Numbers{11, 0}}, {6, Numbers{0, 1}}, {7, Numbers{2500}},       {8, Numbers{12}},
                        {11, Numbers{1}},    {12, Numbers{1}}};
    const std::string kernel =
        packet({{1, Proto{{1, 0},
                          {2, ftraceEvent(1000, 0, 11, {{1, 500}, {2, 0}})},
                          {2, ftraceEvent(1100, 0, 13, {{1, 1}, {2, 0}})},
                          {2, ftraceEvent(1200, 11, 3, {{2, "B|10|draw\n"}})},
                          {2, ftraceEvent(2000, 11, 322, {{1, "bus"}, {2, 5000}})},
                          {2, ftraceEvent(5000, 0, 4, {{1, "idle"}, {2, 0}, {4, 0}, {5, "io"}, {6, 12}})},
                          {4, compact}}}}) +
        packet({{1, Proto{{1, 0}, {3, 1}, {4, compact}}}}) +
        packet({{2, Proto{{1, Proto{{1, 10}, {3, "/bin/app"}}}, {2, Proto{{1, 11}, {3, 10}}}}}});
    const std::string thread = test::threadTrack(1, 10, 11, "main");
    const std::string incremental =
        packet({{10, 1}, {6, Proto{{1, Proto{{1, 6}, {2, 1000}}}, {1, Proto{{1, 3}, {2, 0}}}}}}) + thread +
        packet({{10, 1},
                {13, 1},
                {59, Proto{{58, 64}, {11, Proto{{11, 1}}}}},
                {12, Proto{{2, Proto{{1, 1}, {2, "first"}}}, {3, Proto{{1, 1}, {2, "size"}}}}},
                {6, Proto{{1, Proto{{1, 3}, {2, 0}}}, {1, Proto{{1, 64}, {2, 0}, {3, 1}, {4, 1000}}}}}}) +
        trackEventAt(1, {{9, 1}, {10, 1}, {4, Proto{{1, 1}, {4, -3}, {11, Proto{{10, "in"}, {5, 0.5}}}}}}) +
        trackEventAt(2, {{9, 2}}) + packet({{8, 3}, {10, 1}, {13, 2}, {42, 1}, {11, Proto{{9, 2}}}});
    const auto legacy = [](std::int64_t time, char phase) {
        return trackEventAt(time, {{11, 1}, {23, "old"}, {6, Proto{{2, phase}, {3, 2}, {6, 77}}}});
    };
    const std::string tracks =
        thread + packet({{60, Proto{{1, 2}, {5, 1}, {2, "queue"}}}}) +
        packet({{60, Proto{{1, 3}, {5, 2}, {2, "depth"}, {8, Proto{{4, 10}, {5, 1}}}}}}) +
        trackEventAt(20, {{9, 1}, {11, 2}, {23, "job"}}) + trackEventAt(30, {{9, 4}, {11, 3}, {30, 2}}) +
        trackEventAt(40, {{9, 3}, {11, 1}, {23, "ping"}, {45, 3}, {46, 0.5}}) +
        trackEventAt(90, {{9, 2}, {11, 2}}) + legacy(100, 'X') + legacy(100, 'b') + legacy(400, 'e');
    const Proto frames{{5, Proto{{1, 1}, {2, "_ZN2db4scanEv"}}},
                       {17, Proto{{1, 1}, {2, "libdb.so"}}},
                       {19, Proto{{1, 1}, {7, 1}}},
                       {6, Proto{{1, 1}, {2, 1}, {3, 1}}},
                       {7, Proto{{1, 5}, {2, 1}, {2, 1}}}};
    const std::string polled =
        packet({{10, 1}, {13, 1}, {12, frames}, {59, Proto{{12, Proto{{1, Proto{{2, 100}}}}}}}}) + thread +
        packet({{8, 100}, {10, 1}, {7, Proto{{11, 800}, {1, Proto{{1, 2}, {2, 90}}}}}}) +
        packet({{8, 200}, {10, 1}, {9, Proto{{1, Proto{{1, 10}, {3, 8}}}}}}) +
        packet({{8, 300},
                {52, Proto{{1, Proto{{1, Proto{{1, 4}, {2, "Busy"}}}}}, {2, Proto{{1, 4}, {2, 7}}}}}}) +
        packet({{8, 599}, {10, 1}, {13, 2}, {66, Proto{{2, 10}, {3, 11}, {4, 5}}}});
    return {kernel, incremental, tracks, polled, packet({{50, deflated(tracks)}})};
}

Inputs stacksSeeds()
{
    const std::string frames =
        "\n\t115e add+0x25\n  w.c:2 (inlined)\n\t115e _ZN2db4scanEv+0x25 (/opt/app (deleted))\n  w.c:3\n"
        "\tffffffff8187cfb8 [unknown] ([kernel.kallsyms])\n\n";
    return {
        "# nrcpus online : 2\napp 10/12 [003] 5.000001: 250000 cpu-clock: " + frames +
            "Web Worker 13 5.000002: 1000 cycles:P: " + frames +
            "app 12 5.000003: PERF_RECORD_LOST lost 7\n" +
            "app 12 5.000004: 9 page-faults: 7fb540fd0c5a f+0x1 (/lib/libz.so)\n",
        "Worker 1 12 cpu-clock: \n\t1188 main (/opt/app)\n\napp 12 1000 cpu-clock:" + frames,
        "a 10/11 [000] 5.000001: sched:sched_switch: prev_comm=a prev_pid=11 prev_prio=120 prev_state=S ==> "
        "next_comm=b next_pid=12 next_prio=120" +
            frames +
            "b 10/12 [000] 5.000002: sched:sched_waking: comm=a pid=11 prio=120 target_cpu=000\n"
            "b 10/12 [000] 5.000003: power:cpu_frequency: state=900 cpu_id=0\n"
            "b 10/12 [000] 5.000004: sched:sched_switch: b:12 [120] R ==> a:11 [120]\n",
        "Profile of run 3\nmain;solve;dot_[k] 12\nmain;std::map<int, int>::at(int) 2.5\n# end\nmain;idle "
        "1e3\n"};
}

} // namespace dwell::fuzz
