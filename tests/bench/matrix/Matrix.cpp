#include "tests/bench/matrix/Matrix.h"

#include "tests/bench/Bench.h"
#include "tests/bench/Commands.h"
#include "tests/bench/matrix/Ranking.h"
#include "tests/bench/matrix/Shapes.h"
#include "tests/bench/matrix/ViewVisit.h"

#include <QCommandLineParser>
#include <QDir>
#include <QRegularExpression>

namespace dwell::bench {
namespace {

struct MatrixPlan {
    QRegularExpression tasks;
    QDir folder;
    int mostSeconds = 0;
};

QString sessionFor(const InputShape& shape, std::size_t size, const QDir& folder)
{
    const QString path =
        folder.absoluteFilePath(QString::fromStdString(shape.name) + (size == 0 ? "-1.dwell" : "-10.dwell"));
    if (!QFile::exists(path)) {
        // One that was interrupted must not be taken for finished.
        writeSession(shape.sizes[size], path.toStdString() + ".new");
        QFile::rename(path + ".new", path);
    }
    return path;
}

std::vector<MatrixRow> measureShape(const InputShape& shape, const MatrixPlan& plan)
{
    std::vector<MatrixRow> rows;
    for (std::size_t size = 0; size < shape.sizes.size(); ++size) {
        std::vector<MatrixTask> tasks = matrixTasks(sessionFor(shape, size, plan.folder));
        std::erase_if(tasks, [&](const MatrixTask& task) { return !task.name.contains(plan.tasks); });
        rows.resize(tasks.size());
        for (std::size_t index = 0; index < tasks.size(); ++index) {
            MatrixRow& row = rows[index];
            row = {shape.name, tasks[index].name.toStdString(), tasks[index].kind, row.cost};
            if (size == 0)
                row.tenth.reset();
            // What failed on the smaller input would on the larger.
            row.cost = row.tenth && !row.tenth->failure.isEmpty() ? *row.tenth
                                                                  : costOf(tasks[index], plan.mostSeconds);
        }
    }
    return rows;
}

[[maybe_unused]] const int registeredMatrix = registerBenchmark("matrix", [] { runMatrix({"matrix"}); });

} // namespace

int runMatrix(const QStringList& arguments)
{
    if (arguments.size() == 4 && arguments[1] == VisitOption) {
        visitView(arguments[2].toStdString(), arguments[3].toStdString());
        return 0;
    }
    const std::vector<InputShape> shapes = inputShapes();
    QStringList known;
    for (const InputShape& shape : shapes)
        known.append(QString::fromStdString(shape.name));

    QCommandLineParser parser;
    parser.addHelpOption();
    parser.addOptions(
        {{"shape", "Only this one; may be repeated. Of " + known.join(", ") + ".", "NAME"},
         {"task", "Only those whose name holds this regular expression.", "PATTERN"},
         {"keep", "Keep the sessions here, and use those that are there.", "FOLDER", scratch(".")},
         {"limit", "Cut a task off after this much CPU time.", "SECONDS", "30"},
         {"rows", "How many of the slowest to list for each shape.", "N", "5"}});
    parser.process(arguments);
    const QStringList named = parser.values("shape");
    const MatrixPlan plan{QRegularExpression{parser.value("task")}, parser.value("keep"),
                          parser.value("limit").toInt()};
    if (!std::ranges::all_of(named, [&](const QString& name) { return known.contains(name); }) ||
        !plan.tasks.isValid() || plan.mostSeconds <= 0 || !plan.folder.mkpath("."))
        parser.showHelp(2);

    std::vector<MatrixRow> all;
    std::vector<MatrixRow> floors;
    for (qsizetype place = 0; place < known.size(); ++place) {
        if (place > 0 && (named.empty() ? known[place].startsWith("huge") : !named.contains(known[place])))
            continue;
        const InputShape& shape = shapes[std::size_t(place)];
        std::vector<MatrixRow> rows = measureShape(shape, plan);
        if (place == 0)
            floors = rows;
        for (std::size_t index = 0; index < rows.size(); ++index)
            rows[index].floor = floors[index].cost;
        printSlowest(shape.name + ": " + shape.description, rows, parser.value("rows").toUInt());
        all.insert(all.end(), rows.begin(), rows.end());
    }
    printRankings(all);
    return 0;
}

} // namespace dwell::bench
