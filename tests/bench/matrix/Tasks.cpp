#include "tests/bench/matrix/Tasks.h"

#include "app/gui/base/Strings.h"
#include "app/gui/report/NamedCharts.h"
#include "app/gui/views/Views.h"
#include "core/analyses/Analyses.h"
#include "storage/export/events/SessionExport.h"
#include "tests/bench/Bench.h"
#include "tests/bench/Commands.h"
#include "tests/bench/matrix/ViewVisit.h"
#include "tests/support/Programs.h"

#include <QCoreApplication>
#include <QDir>
#include <QProcess>

#include <sys/resource.h>

namespace dwell::bench {
namespace {

constexpr const char* OutputFolder = "output";

double childrensCpuSeconds()
{
    rusage usage{};
    ::getrusage(RUSAGE_CHILDREN, &usage);
    return double(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           double(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

// `time` gives the memory, since a process that this one starts would inherit its peak.
TaskCost runLimited(const QStringList& command, int mostSeconds, bool isView)
{
    QProcess process;
    process.setWorkingDirectory(scratch(OutputFolder));
    if (!isView)
        process.setStandardOutputFile(QProcess::nullDevice());
    process.setChildProcessModifier([mostSeconds] {
        const rlimit limit{rlim_t(mostSeconds), rlim_t(mostSeconds)};
        ::setrlimit(RLIMIT_CPU, &limit);
    });
    TaskCost cost{.cpuSeconds = -childrensCpuSeconds()};
    cost.seconds = secondsOf([&] {
        process.start("time", QStringList{"-f", "%M"} + command);
        process.waitForFinished(-1);
    });
    cost.cpuSeconds += childrensCpuSeconds();
    const QStringList errors = QString{process.readAllStandardError()}.trimmed().split('\n');
    cost.mebibytes = errors.last().toDouble() / 1024;
    if (process.exitCode() != 0 || process.error() != QProcess::UnknownError)
        cost.failure = cost.cpuSeconds >= 0.9 * mostSeconds ? "cut off" : "failed: " + errors.first();
    if (const QStringList words = QString{process.readAllStandardOutput()}.trimmed().split('\t');
        words.size() == 4) {
        cost.shownSeconds = words[0].toDouble();
        cost.buildingSeconds = words[1].toDouble();
        cost.blockedSeconds = words[2].toDouble();
        cost.blockedIn = words[3];
    }
    return cost;
}

} // namespace

std::vector<MatrixTask> matrixTasks(const QString& session)
{
    std::vector<MatrixTask> tasks;
    // The name is the command without the session and the files.
    const auto add = [&](const QString& name, const QStringList& files = {},
                         MatrixTask::Kind kind = MatrixTask::Command) {
        QStringList words = name.split(' ');
        words.insert(1, session);
        tasks.push_back({name, kind, QStringList{test::dwellProgram()} + words + files});
    };
    tasks.push_back({"--help", MatrixTask::Command, {test::dwellProgram(), "--help"}});
    add("report");
    for (const Analysis& analysis : analyses())
        add("report " + toQString(analysis.name));
    for (const char* selection : {"--zone job", "--tag up", "--late", "--from 10ms --thread worker-1"})
        add(QString{"report "} + selection);
    add("report --csv", {"tables"});
    add("report -o report.html", {}, MatrixTask::Drawing);
    add("watch --json --period 60s");

    for (const std::string_view chart : chartNames())
        add("chart " + toQString(chart), {"-o", "chart.png"}, MatrixTask::Drawing);
    for (const char* option : {"--by-thread", "--inverted", "--zones"})
        add(QString{"chart flame "} + option, {"-o", "chart.png"}, MatrixTask::Drawing);

    for (const ExportKind& kind : ExportKinds) {
        const QString file = "export." + toQString(kind.suffix);
        add("export --to " + toQString(kind.key), {"-qo", file});
        if (kind.format != ExportFormat::Pprof && kind.format != ExportFormat::Csv)
            tasks.push_back({"import " + toQString(kind.key),
                             MatrixTask::Command,
                             {test::dwellProgram(), "import", file, "-qo", "imported.dwell"},
                             tasks.back().command});
    }
    add("merge", {"twin.dwell", "--align-starts", "-qo", "merged.dwell"});
    tasks.back().preparation = {"ln", "-s", session, "twin.dwell"};

    for (const auto& [name, query] :
         {std::pair{"sql zones", "SELECT name, sum(self_ns) FROM zones GROUP BY name"},
          {"sql events",
           "SELECT kind, count(*) FROM events WHERE start_ns BETWEEN 1e8 AND 2e8 GROUP BY kind"},
          {"sql join", "WITH slow AS MATERIALIZED (SELECT * FROM zones WHERE name = 'chore' LIMIT 1000) "
                       "SELECT function, count(*) FROM slow JOIN samples s ON s.thread_id = slow.thread_id "
                       "AND s.start_ns BETWEEN slow.start_ns AND slow.end_ns GROUP BY function"}})
        tasks.push_back({name, MatrixTask::Command, {test::dwellProgram(), "sql", session, query}});

    for (const QString name : {"compare", "compare --zone job", "compare -o report.html"}) {
        add(name, {}, name.contains("-o r") ? MatrixTask::Drawing : MatrixTask::Command);
        tasks.back().command.insert(2, session);
    }
    for (const ViewKind& view : Views)
        tasks.push_back(
            {QString{"view "} + view.title,
             MatrixTask::View,
             {QCoreApplication::applicationFilePath(), "matrix", VisitOption, view.title, session}});
    return tasks;
}

TaskCost costOf(const MatrixTask& task, int mostSeconds)
{
    QDir{scratch(OutputFolder)}.removeRecursively();
    QDir{}.mkpath(scratch(OutputFolder));
    if (!task.preparation.empty()) {
        if (const QString failure = runLimited(task.preparation, mostSeconds, false).failure;
            !failure.isEmpty())
            return {.failure = "its input " + failure};
    }
    return runLimited(task.command, mostSeconds, task.kind == MatrixTask::View);
}

} // namespace dwell::bench
