#include "tests/support/Errors.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Users.h"

#include <QDir>
#include <QJsonDocument>
#include <QRegularExpression>
#include <QTest>

#include <csignal>

#include <unistd.h>

using namespace dwell::test;

namespace {

// The target "steered", recorded from its start or not at all. It works only when told to.
struct Steered {
    explicit Steered(bool isRecorded)
    {
        const QString target = folder.target("steered");
        folder.start(process, isRecorded ? folder.recordCommand({"--", target}) : QStringList{target});
        awaitAnswer();
    }

    void awaitAnswer()
    {
        if (!process.waitForReadyRead(Patience))
            throw std::runtime_error{"the target does not answer"};
        pid = QString::fromUtf8(process.readAll().trimmed());
    }
    void tell(const QByteArray& line)
    {
        process.write(line + '\n');
        awaitAnswer();
    }
    Outcome tryControl(const QStringList& words) const
    {
        return folder.run(QStringList{folder.dwell(), "control", pid} + words);
    }
    void control(const QStringList& words) const
    {
        if (const Outcome outcome = tryControl(words); outcome.status != 0)
            throw std::runtime_error{outcome.errors.toStdString()};
    }
    QStringList watchCommand(const QStringList& options) const
    {
        return QStringList{"env", "TMPDIR=" + folder.path(""), folder.dwell(), "watch", pid} + options;
    }
    void finish()
    {
        process.closeWriteChannel();
        process.waitForFinished(Patience);
    }
    QJsonObject row(const QString& table, const QString& name) const
    {
        return rowWhere(reportRows(folder.session(), table), table == "metrics" ? "node" : "name", name);
    }
    bool hasTemporarySession() const { return !QDir{folder.path("")}.entryList({"dwell-watch-*"}).isEmpty(); }

    UserFolder folder{User::PerfRefused};
    BackgroundProcess process;
    QString pid;
};

QList<QJsonObject> linesOf(const QByteArray& output)
{
    QList<QJsonObject> lines;
    for (const QByteArray& line : output.trimmed().split('\n'))
        lines << QJsonDocument::fromJson(line).object();
    return lines;
}

qint64 countIn(const QJsonValue& figures, const QString& table, const QString& name)
{
    for (const QJsonValue row : figures[table].toArray()) {
        if (row[table == "metrics" ? "node" : "name"] == name)
            return row["count"].toInteger();
    }
    return 0;
}

QString textIn(const QString& path)
{
    QFile file{path};
    return file.open(QFile::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString{};
}

// A command in a tmux server of its own.
struct Terminal {
    explicit Terminal(const QStringList& command)
    {
        tmux(QStringList{"new-session", "-d", "-x", "120", "-y", "30"} + command);
    }
    Terminal(const Terminal&) = delete;
    ~Terminal() { tmux({"kill-server"}); }

    Outcome tmux(const QStringList& words) const
    {
        return run("tmux", QStringList{"-u", "-f", "/dev/null", "-S", folder.filePath("socket")} + words);
    }
    void press(const QStringList& keys) const { tmux(QStringList{"send-keys"} + keys); }
    QString screen() const { return QString::fromUtf8(tmux({"capture-pane", "-p"}).output); }

    QTemporaryDir folder;
};

} // namespace

#define DWELL_SHOWS(text, pattern)                                                                           \
    QTRY_VERIFY2_WITH_TIMEOUT((text).contains(QRegularExpression{pattern}), qPrintable(text), Patience)

class LiveTest : public QObject {
    Q_OBJECT

private slots:
    void switchesStopAndResumeCounting()
    {
        Steered target{true};
        target.tell("1");
        // Each stretch has its own power of ten, so a count's digits show which of them were counted.
        QByteArray rounds = "1";
        for (const QStringList& what :
             {QStringList{"zone", "middle"}, {"node", "reads", "fetch"}, {"group", "disk"}, {}}) {
            target.control(QStringList{"off"} + what);
            target.tell(rounds += '0');
            target.control(QStringList{"on"} + what);
        }
        target.tell("2");
        target.finish();
        QCOMPARE(target.row("zones", "outer")["count"], 1113);
        QCOMPARE(target.row("zones", "middle")["count"], 1103);
        QCOMPARE(target.row("zones", "inner")["count"], 1113);
        QCOMPARE(target.row("metrics", "reads")["count"], 13);
        QCOMPARE(target.row("metrics", "writes")["count"], 113);
        QCOMPARE(target.row("metrics", "depth")["count"], 1113);
        QCOMPARE(target.row("requests", "fetch")["count"], 1013);
        // 1,111 marks before the pause and 2 after it.
        QCOMPARE(target.row("frames", "round")["count"], 1110 + 1);
        const QByteArray zones = runDwell({"report", target.folder.session(), "zones"}).output;
        DWELL_CONTAINS(zones, "zone 'middle'");
        DWELL_CONTAINS(zones, "everything");
        QVERIFY(!zones.contains("reads"));
    }

    void keepsNestingAroundAZoneThatIsOff()
    {
        Steered target{true};
        DWELL_CONTAINS(target.tryControl({"off", "zone", "middle"}).errors, "not been seen");
        target.tell("100");
        target.finish();
        QCOMPARE(reportRows(target.folder.session(), "zones").size(), 2);
        const QJsonObject outer = target.row("zones", "outer");
        QCOMPARE(outer["self_ns"].toInteger(),
                 outer["total_ns"].toInteger() - target.row("zones", "inner")["total_ns"].toInteger());
        QCOMPARE(target.row("nested", "inner")["parents"], "outer");
    }

    void matchesNoRequestAcrossAPause()
    {
        Steered target{true};
        target.tell("begin");
        target.control({"off", "node", "straddling"});
        target.tell("end");
        target.tell("begin");
        target.control({"on", "all"});
        target.tell("end");
        target.finish();
        QCOMPARE(target.row("requests", "straddling")["count"], 0);
        QCOMPARE(target.row("requests", "straddling")["unmatched"], 2);
    }

    void samplesOnlyQueues()
    {
        Steered target{true};
        target.control({"sample", "100"});
        target.tell("20000");
        target.control({"sample", "1", "node", "depth"});
        target.tell("1000");
        target.finish();
        QCOMPARE(target.row("metrics", "reads")["count"], 21'000);
        const qint64 kept = target.row("metrics", "depth")["count"].toInteger() - 1000;
        QVERIFY2(kept > 100 && kept < 300, QByteArray::number(kept));
        DWELL_CONTAINS(runDwell({"report", target.folder.session(), "metrics"}).output, "1 call in 100");
    }

    void refusesWhatItCannotDo()
    {
        const Steered target{false};
        for (const QStringList& words : {QStringList{"off", "group", "nothing"},
                                         {"period", "150ms"},
                                         {"sample", "0"},
                                         {"sample", "2", "zone", "outer"},
                                         {"off", "zone"},
                                         {"stop"}})
            QCOMPARE(target.tryControl(words).status, 2);
        BackgroundProcess plain;
        plain.start("sleep", {"600"});
        QVERIFY(plain.waitForStarted());
        DWELL_CONTAINS(runDwell({"control", QString::number(plain.processId()), "off"}).errors,
                       "no Dwell probe");
    }

    void refusesAnotherUser()
    {
        if (::geteuid() != 0)
            QSKIP("only root can run programs as two users");
        BackgroundProcess target;
        target.start(targetProgram("steered"), QStringList{});
        QVERIFY(target.waitForReadyRead(Patience));
        const QString pid = QString::number(target.processId());
        const UserFolder other{User::PerfRefused};
        const Outcome outcome = other.run({other.dwell(), "control", pid, "off"});
        QCOMPARE(outcome.status, 2);
        DWELL_CONTAINS(outcome.errors, "another user");
        DWELL_CONTAINS(runDwell({"control", pid, "--format", "csv"}).output, "all,,,true,1,");
    }

    void streamsPeriodsThatAddUp()
    {
        Steered target{false};
        target.control({"period", "200ms"});
        target.control({"off", "node", "writes"});
        const QString kept = target.folder.session();
        BackgroundProcess watch;
        target.folder.start(watch, target.watchCommand({"-o", kept}));
        for (const char* rounds : {"1", "20", "300"}) {
            QVERIFY(watch.waitForReadyRead(Patience));
            target.tell(rounds);
        }
        target.control({"reset", "group", "disk"});
        target.control({"reset", "zone", "inner"});
        target.tell("4000");
        target.finish();
        QVERIFY(watch.waitForFinished(Patience));
        QVERIFY2(watch.exitCode() == 0, watch.readAllStandardError());

        for (const QByteArray& output : {watch.readAllStandardOutput(), runDwell({"watch", kept}).output}) {
            const QList<QJsonObject> lines = linesOf(output);
            QCOMPARE(lines.first()["duration_ns"], 200'000'000);
            qint64 time = 0;
            QList<qint64> sums(3);
            for (const QJsonObject& line : lines) {
                QCOMPARE(line["start_ns"].toInteger(), time);
                time += line["duration_ns"].toInteger();
                sums[0] += countIn(line["period"], "metrics", "reads");
                sums[1] += countIn(line["period"], "zones", "inner");
                sums[2] += countIn(line["period"], "requests", "fetch");
            }
            QCOMPARE(sums, QList<qint64>(3, 4321));
            QCOMPARE(time, reportRows(kept, "summary").first()["duration_ns"].toInteger());
            QCOMPARE(lines.last()["last"], true);
            QCOMPARE(lines.last()["nodes_off"], QJsonArray{"writes"});

            const QJsonValue totals = lines.last()["cumulative"];
            QCOMPARE(countIn(totals, "metrics", "reads"), 4000);
            QCOMPARE(countIn(totals, "zones", "inner"), 4000);
            QJsonArray requests;
            for (const QJsonValue row : reportRows(kept, "requests")) {
                QJsonObject withoutDeadlines = row.toObject();
                withoutDeadlines.remove("late");
                requests << withoutDeadlines;
            }
            QCOMPARE(totals["requests"].toArray(), requests);
            QCOMPARE(rowWhere(totals["metrics"].toArray(), "node", "depth"), target.row("metrics", "depth"));
            QJsonObject outer = target.row("zones", "outer");
            outer.remove("unfinished");
            outer.remove("late");
            QCOMPARE(rowWhere(totals["zones"].toArray(), "name", "outer"), outer);
        }
        DWELL_CONTAINS(runDwell({"report", kept, "metrics"}).output, "node 'writes'");
    }

    void writesStatisticsFromAnotherRecorder()
    {
        Steered target{true};
        target.tell("77");
        const QString totals = target.folder.path("totals.log");
        const QString second = target.folder.path("second.log");
        BackgroundProcess first;
        BackgroundProcess other;
        target.folder.start(first, target.watchCommand({"--stats", totals}));
        target.folder.start(other, target.watchCommand({"--stats", second, "--figures", "period"}));
        DWELL_SHOWS(textIn(second), "outer +0 ");
        DWELL_SHOWS(textIn(totals), "outer +77 ");
        QVERIFY(!target.hasTemporarySession());
        target.tell("3");
        target.finish();
        QVERIFY(first.waitForFinished(Patience));
        DWELL_SHOWS(textIn(totals), "outer +80 ");
    }

    void leavesNothingBehind()
    {
        Steered target{false};
        for (const int number : {SIGINT, SIGKILL}) {
            BackgroundProcess watch;
            target.folder.start(watch, target.watchCommand({"--period", "100ms"}));
            QVERIFY(watch.waitForReadyRead(Patience));
            QVERIFY(target.hasTemporarySession());
            ::kill(pid_t(watch.processId()), number);
            QVERIFY(watch.waitForFinished(Patience));
            QTRY_VERIFY_WITH_TIMEOUT(!target.hasTemporarySession(), Patience);
            target.tell("1");
        }
        const Outcome timed =
            target.folder.run(target.watchCommand({"--period", "100ms", "--duration", "300ms"}));
        QCOMPARE(linesOf(timed.output).size(), 3);
        QVERIFY(!target.hasTemporarySession());
    }

    void obeysItsKeys()
    {
        Steered target{true};
        target.control({"period", "200ms"});
        target.tell("5");
        const Terminal terminal{{dwellProgram(), "watch", target.pid}};
        DWELL_SHOWS(terminal.screen(), R"(- reads +0 [^\n]* 5 +10 )");
        DWELL_SHOWS(terminal.screen(), R"(\[odd,\\x1[bB]\[31m%s)");
        terminal.press({"Down", "Down", "x"});
        DWELL_SHOWS(terminal.screen(), R"(reads \(off\) +– )");
        target.tell("10");
        terminal.press({"o", "Up", "i"});
        DWELL_SHOWS(terminal.screen(), "Reset group 'disk'");
        target.tell("3");
        DWELL_SHOWS(terminal.screen(), R"(- reads +0 [^\n]* 3 +6 )");
        terminal.press({"Left", "t", "2"});
        DWELL_SHOWS(terminal.screen(), R"(\+ disk\n - Metrics[\s\S]*submit \[0\] steered)");
        DWELL_SHOWS(QString{target.tryControl({}).output}, "2.00 s");
        terminal.press({"B", "n"});
        DWELL_SHOWS(terminal.screen(), "PAUSED  period 2 of");
        terminal.tmux({"resize-window", "-x", "4", "-y", "1"});
        terminal.press({"Space"});
        DWELL_SHOWS(terminal.screen(), "^LIVE\n$");
        terminal.tmux({"resize-window", "-x", "100", "-y", "30"});
        target.finish();
        DWELL_SHOWS(terminal.screen(), "ENDED");
        terminal.press({"q"});
        QTRY_VERIFY_WITH_TIMEOUT(terminal.tmux({"has-session"}).status != 0, Patience);
        QCOMPARE(target.row("metrics", "reads")["count"], 8);
    }
};

DWELL_TEST(LiveTest);
#include "LiveTest.moc"
