#include "app/gui/widgets/Widgets.h"
#include "core/base/Error.h"
#include "core/base/Text.h"
#include "tests/gui/window/Desk.h"
#include "tests/gui/window/KnownSession.h"
#include "tests/support/Errors.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Users.h"

#include <QComboBox>
#include <QDropEvent>
#include <QImage>
#include <QLineEdit>
#include <QListWidget>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QRandomGenerator>
#include <QSettings>
#include <QTreeWidget>

#include <csignal>

#include <unistd.h>

namespace dwell::test {

class RecordingFlowsTest : public QObject {
    Q_OBJECT

    static QTreeWidget& recentList(Desk& desk, int count)
    {
        auto& list = desk.find<QTreeWidget>("recent");
        waitUntil("the recent sessions", [&] { return list.topLevelItemCount() == count; });
        return list;
    }

private slots:
    void init() { Desk::forgetEverything(); }

    void launchesSavesReopensAndExports()
    {
        Desk desk;
        QByteArray noise(4 << 20, 0);
        QRandomGenerator{1}.fillRange(reinterpret_cast<quint32*>(noise.data()), noise.size() / 4);
        writeFile(desk.path("some data"), noise);

        desk.type("folder", desk.path(""));
        desk.type("environment", "XZ_OPT='-k --block-size=1MiB'");
        desk.type("command", "xz -T2 'some data'");
        desk.click("Details");
        QTest::keyClick(&desk.find<QComboBox>("stacks"), Qt::Key_Home);
        QVERIFY(desk.find<CodeBox>("commandLine").code().startsWith("dwell record --follow --no-stacks -C"));
        QTest::keyClick(&desk.find<QComboBox>("stacks"), Qt::Key_1);
        QTest::keyClick(&desk.find<QComboBox>("stacks"), Qt::Key_Down);
        QCOMPARE(desk.find<CodeBox>("commandLine").code(),
                 "dwell record --follow -C " + desk.path("") +
                     " -e 'XZ_OPT=-k --block-size=1MiB' -- xz -T2 'some data'");
        desk.click("Record");
        desk.waitUntilFinished();
        QVERIFY(QFile::exists(desk.path("some data")) && QFile::exists(desk.path("some data.xz")));
        QVERIFY(desk.session().title().startsWith("xz-"));
        QVERIFY(desk.textOf("state").startsWith("Unsaved"));
        desk.panel("summary");
        QCOMPARE(desk.textOf("exit_code"), "0");

        desk.click("Save As…");
        desk.chooseFile(desk.path("run 1.5"));
        QTRY_COMPARE(desk.session().title(), "run 1.5");
        desk.chooseFromMenu({"File", "Close Session"});
        QTRY_COMPARE(recordingFiles(), QStringList{});

        Desk::doubleClickRow(recentList(desk, 1), 0);
        desk.waitUntilOpen();
        QVERIFY(desk.textOf("state").startsWith("Saved"));
        desk.chooseTab("Latency");
        desk.find<CodeBox>();
        desk.chooseTab("Threads");
        QCOMPARE(desk.column("threads", "Thread"), (QStringList{"xz", "xz", "xz"}));
        desk.chooseFromMenu({"File", "Export", "Threads", "Export as CSV…"});
        desk.chooseFile(desk.path("threads.csv"));
        QCOMPARE(contentOf(desk.path("threads.csv")),
                 runDwell({"report", desk.path("run 1.5.dwell"), "threads", "--format", "csv"}).output);
    }

    void recordsTheExampleAndRunsItAgain()
    {
        Desk desk;
        desk.click("Record It");
        desk.waitUntilFinished();
        const std::string first = desk.session().path();
        desk.chooseTab("Latency");
        const QStringList names = desk.column("zones", "Zone");
        const QJsonObject slot = rowWhere(reportRows(QString::fromStdString(first), "zones"), "name", "slot");
        QCOMPARE(desk.column("zones", "Count").value(names.indexOf("slot")).remove(',').toInt(),
                 slot["count"].toInt());
        QVERIFY(slot["count"].toInt() > 1000);
        QCOMPARE(desk.textOf("lost"), "No events lost");

        desk.chooseTab("Timeline");
        desk.chooseFromMenu({"File", "Export", "Export as PNG…"});
        desk.chooseFile(desk.path("timeline"));
        QVERIFY(QImage{desk.path("timeline.png")}.width() > 500);

        desk.click("Run Again");
        desk.waitUntilFinished();
        QVERIFY(desk.session().path() != first);
        QCOMPARE(desk.find<QListWidget>("sessions").count(), 3);
    }

    void attachesToRedisUnderLoad()
    {
        Desk desk;
        const QString socket = desk.path("redis.sock");
        BackgroundProcess server;
        server.start("redis-server",
                     {"--port", "0", "--unixsocket", socket, "--save", "", "--dir", desk.path("")});
        waitUntil("redis-server", [&] { return QFile::exists(socket); });
        BackgroundProcess load;
        load.setStandardOutputFile(QProcess::nullDevice());
        load.start("redis-benchmark", {"-s", socket, "-q", "-l", "-c", "4", "-t", "set,get"});

        desk.chooseTab("Attach to a process");
        const QString pid = QString::number(server.processId());
        desk.type("processSearch", pid);
        QTRY_COMPARE(desk.find<CodeBox>("commandLine").code(), "dwell record --follow --pid " + pid);
        desk.click("Attach");
        desk.waitUntilOpen();

        desk.chooseTab("Threads");
        waitUntil("a live table", [&] {
            const QStringList running = desk.column("threads", "Running");
            return !running.isEmpty() && running.front().endsWith(" ms");
        });
        QVERIFY(desk.textOf("state").startsWith("Recording"));
        desk.click("Stop");
        desk.waitUntilFinished();
        QCOMPARE(desk.column("threads", "TID").front(), pid);
        QCOMPARE(run("redis-cli", {"-s", socket, "ping"}).output, "PONG\n");

        desk.click("Save As…");
        desk.chooseFile(desk.path("redis.dwell"));
        QTRY_COMPARE(desk.session().title(), "redis");
        QCOMPARE(reportRows(desk.path("redis.dwell"), "summary").at(0)["complete"], true);
    }

    void showsOutputAsBoundedText()
    {
        Desk desk;
        desk.launch(R"(seq 100000; printf '\033[31m<b>red</b>\033[0m\n10%%\r99%%\n' >&2; cat; exit 3)");
        desk.waitUntilFinished();
        const QString output = desk.find<QPlainTextEdit>("output").toPlainText();
        QVERIFY2(output.endsWith("\n100000\n<b>red</b>\n99%"), qPrintable(output.right(100)));
        QVERIFY(output.startsWith("[earlier output is not shown]"));
        QVERIFY(output.size() < 70'000);
        desk.panel("summary");
        QCOMPARE(desk.textOf("exit_code"), "3");
    }

    void picksUpARecordingThatOutlivedItsWindow()
    {
        {
            Desk first;
            first.launch("sleep 100");
            first.waitUntilOpen();
            const int recorder = *first.model().snapshot()->info().recorderPid;
            QCOMPARE(getsid(recorder), recorder);

            first.window().close();
            first.answer("Cancel");
            QVERIFY(first.window().isVisible());
            first.window().close();
            first.answer("Keep Recording and Close");
            QTRY_VERIFY(!first.window().isVisible());
        }
        Desk desk;
        QCOMPARE(desk.find<QLineEdit>("command").text(), "sleep 100");
        QCOMPARE(QFile::permissions(QSettings{}.fileName()) & (QFile::ReadGroup | QFile::ReadOther), 0);
        QCOMPARE(recentList(desk, 1).topLevelItem(0)->text(1), "Recording");
        Desk::doubleClickRow(recentList(desk, 1), 0);
        desk.click("Stop");
        desk.waitUntilFinished();
        QCOMPARE(desk.model().snapshot()->info().exitCode, 128 + SIGTERM);
        QCOMPARE(desk.model().snapshot()->info().state, SessionState::Complete);

        desk.chooseFromMenu({"File", "New Recording"});
        QTRY_COMPARE(recentList(desk, 1).topLevelItem(0)->text(1), "Unsaved");
        Desk::clickRow(recentList(desk, 1), 0);
        desk.click("Delete…");
        desk.answer("Delete");
        QTRY_COMPARE(recordingFiles(), QStringList{});
        QCOMPARE(desk.find<QListWidget>("sessions").count(), 1);
    }

    void marksTheSessionOfAKilledRecorder()
    {
        Desk desk;
        desk.launch("while [ -d " + desk.path("") + " ]; do sleep 0.1; done");
        desk.waitUntilOpen();
        QCOMPARE(kill(*desk.model().snapshot()->info().recorderPid, SIGKILL), 0);
        desk.waitUntilFinished();
        DWELL_CONTAINS(desk.textOf("warning"), "incomplete");
        QVERIFY(desk.textOf("state").startsWith("Incomplete"));
    }

    void explainsAFailedStart_data()
    {
        QTest::addColumn<QString>("field");
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("expected");
        QTest::newRow("missing command") << "command" << "'<i>no such program'" << "<i>no such program";
        QTest::newRow("not a program") << "command" << "/dev/null" << "/dev/null";
        QTest::newRow("open quote") << "command" << "echo 'a" << "not closed";
        QTest::newRow("missing folder") << "folder" << "/no/such/folder" << "/no/such/folder";
        QTest::newRow("variable") << "environment" << "A=1 B" << "NAME=VALUE";
        QTest::newRow("duration") << "duration" << "10" << "no unit";
    }

    void explainsAFailedStart()
    {
        QFETCH(QString, field);
        QFETCH(QString, text);
        QFETCH(QString, expected);
        Desk desk;
        desk.type("command", "true");
        desk.type(field, text);
        desk.click("Record");
        DWELL_CONTAINS(desk.textOf("problem"), expected);
        QCOMPARE(desk.find<QLabel>("problem").textFormat(), Qt::PlainText);
        QCOMPARE(desk.find<QListWidget>("sessions").count(), 1);
        QTRY_COMPARE(recordingFiles(), QStringList{});
    }

    void explainsAnUnwritableDataFolder()
    {
        Desk desk;
        writeFile(desk.path("a file"), "");
        const auto restore =
            qScopeGuard([folder = qgetenv("XDG_DATA_HOME")] { qputenv("XDG_DATA_HOME", folder); });
        qputenv("XDG_DATA_HOME", desk.path("a file").toLocal8Bit());
        desk.launch("true");
        DWELL_CONTAINS(desk.textOf("problem"), "Cannot write to " + desk.path("a file"));
    }

    void explainsThatAProcessIsGone()
    {
        Desk desk;
        QString pid;
        {
            BackgroundProcess brief;
            brief.start("sleep", {"100"});
            QVERIFY(brief.waitForStarted());
            pid = QString::number(brief.processId());
            desk.chooseTab("Attach to a process");
            desk.type("processSearch", pid);
            QTRY_VERIFY(desk.find<CodeBox>("commandLine").code().endsWith(' ' + pid));
        }
        desk.click("Attach");
        DWELL_CONTAINS(desk.textOf("problem"), pid);
    }

    void refusesFilesThatAreNoSessions()
    {
        Desk desk;
        const QString notes = desk.path("<b>notes.dwell");
        writeFile(notes, "my notes");
        desk.click("Open…");
        desk.chooseFile(notes);
        DWELL_CONTAINS(desk.answer("OK"), "<b>notes.dwell");
        QVERIFY(!desk.window().currentPage());

        const Outcome outcome = runDwell({"open", notes, desk.path("absent.dwell")});
        QCOMPARE(outcome.status, 2);
        QCOMPARE(outcome.errors.count("dwell: "), 2);
        QCOMPARE(contentOf(notes), "my notes");
    }

    void keepsTheRecordingWhenSavingFails()
    {
        Desk desk;
        desk.launch("true");
        desk.waitUntilFinished();
        const QString recording = QString::fromStdString(desk.session().path());
        desk.session().saveAs(desk.path("absent/run.dwell").toStdString());
        DWELL_CONTAINS(desk.answer("OK"), "absent");
        desk.chooseFromMenu({"File", "Close Session"});
        QCOMPARE(recentList(desk, 1).topLevelItem(0)->text(1), "Unsaved");
        QCOMPARE(reportRows(recording, "summary").size(), 1);
    }

    void opensADroppedFileAndRunsNothingFromIt()
    {
        const KnownSession known;
        Desk desk;
        QMimeData files;
        files.setUrls({QUrl::fromLocalFile(known.file()), QUrl::fromLocalFile(known.file())});
        QDragEnterEvent enter{{400, 400}, Qt::CopyAction | Qt::MoveAction, &files, Qt::LeftButton, {}};
        QDropEvent drop{{400, 400}, Qt::CopyAction | Qt::MoveAction, &files, Qt::LeftButton, {}};
        QCoreApplication::sendEvent(&desk.window(), &enter);
        QCoreApplication::sendEvent(&desk.window(), &drop);
        desk.click("Run Again");
        QCOMPARE(desk.find<QLineEdit>("command").text(), "fixture");
        QCOMPARE(desk.find<QListWidget>("sessions").count(), 2);
        QCOMPARE(recordingFiles(), QStringList{});

        Desk::clickRow(recentList(desk, 1), 0);
        desk.click("Remove from List");
        recentList(desk, 0);
        QVERIFY(QFile::exists(known.file()));
    }

    void splitsLinesAsTheShellDoes()
    {
        const std::string_view letters = "ab =  ''\"\"\\\\$~#*\n";
        QRandomGenerator random{2};
        QByteArray script;
        QByteArray expected;
        for (int compared = 0; compared < 500;) {
            std::string line = "x ";
            for (int count = random.bounded(14); count > 0; --count)
                line += letters[random.bounded(int(letters.size()))];
            line += 'z';
            ShellLine split;
            if (!errorOf([&] { split = splitShellLine(line); }).isEmpty() || split.needsShell)
                continue;
            script += "printf '[%s]' " + QByteArray::fromStdString(line) + '\n';
            for (const std::string& word : split.words)
                expected += '[' + QByteArray::fromStdString(word) + ']';
            ++compared;
        }
        QCOMPARE(run("sh", {"-c", script}).output, expected);
        QCOMPARE(toShellWords(recordArguments({"A=1 ls B=2"}, {})), "record --follow -e A=1 -- ls B=2");
        QCOMPARE(toShellWords(recordArguments({"ls | wc"}, {})), "record --follow -- sh -c 'ls | wc'");
    }
};

DWELL_TEST(RecordingFlowsTest);

} // namespace dwell::test

#include "RecordingFlowsTest.moc"
