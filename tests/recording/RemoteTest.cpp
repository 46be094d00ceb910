#include "core/base/Installation.h"
#include "tests/support/Errors.h"
#include "tests/support/SshServer.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Workshop.h"

#include <QDir>
#include <QTest>

#include <csignal>

using namespace dwell;
using namespace dwell::test;

class RemoteTest : public QObject {
    Q_OBJECT

    static QStringList onBoard(const QStringList& arguments)
    {
        return QStringList{"--host", "board"} + arguments;
    }

    static bool awaitError(QProcess& process, QByteArray& errors, const char* text)
    {
        return QTest::qWaitFor([&] { return (errors += process.readAllStandardError()).contains(text); },
                               Patience);
    }

    // Starts a remote recording of a shell script, and drops the connection. Returns the advised command.
    QString recordAndDrop(const Workshop& shop, const QString& script)
    {
        BackgroundProcess recorder;
        shop.start(recorder, shop.recordCommand(onBoard({"-C", shop.path(""), "sh", "-c", script})));
        QByteArray errors;
        if (!awaitError(recorder, errors, "recording on board"))
            throw std::runtime_error{errors.toStdString()};
        m_server.dropConnections();
        if (!recorder.waitForFinished(Patience) || recorder.exitCode() != 125 ||
            !awaitError(recorder, errors, "is safe there"))
            throw std::runtime_error{errors.toStdString()};
        return QString{errors}.section("Get it with: dwell", 1).section('\n', 0, 0).prepend(dwellProgram());
    }

    SshServer m_server;

private slots:
    void initTestCase()
    {
        if (!m_server.problem().isEmpty())
            QSKIP(qPrintable(m_server.problem()));
    }

    void cleanup() { QTRY_COMPARE_WITH_TIMEOUT(m_server.keptRecordings(), QStringList{}, Patience); }

    void bringsTheSessionHereWithOneLogin()
    {
        const Workshop shop;
        const int logins = m_server.loginCount();
        const Outcome outcome =
            shop.record(onBoard({"--deadline", "slot=1ns", QString::fromStdString(examplePath()), "50"}));
        QVERIFY2(outcome.status == 0, outcome.errors);
        DWELL_CONTAINS(outcome.errors, "dwell open " + shop.session().toUtf8());
        QVERIFY2(!outcome.errors.contains(".local/share"), outcome.errors);
        QCOMPARE(rowWhere(reportRows(shop.session(), "zones"), "name", "slot")["count"], 50);
        QVERIFY(!reportRows(shop.session(), "misses").isEmpty());
        QCOMPARE(m_server.loginCount(), logins + 1);

        const Outcome again = shop.record(onBoard({"true"}));
        QCOMPARE(again.status, 125);
        DWELL_CONTAINS(again.errors, "already exists");
        QCOMPARE(m_server.loginCount(), logins + 1);
    }

    void bringsEachOfRepeatedRunsHere()
    {
        const Workshop shop;
        const Outcome outcome =
            shop.run(QStringList{dwellProgram(), "record", "--repeat", "2", "-o", shop.path("runs")} +
                     onBoard({QString::fromStdString(examplePath()), "20"}));
        QVERIFY2(outcome.status == 0, outcome.errors);
        const QStringList runs{"run-01.dwell", "run-02.dwell"};
        QCOMPARE(QDir{shop.path("runs")}.entryList(QDir::Files), runs);
        for (const QString& run : runs)
            QCOMPARE(rowWhere(reportRows(shop.path("runs/" + run), "zones"), "name", "slot")["count"], 20);
    }

    void passesArgumentsAsTyped()
    {
        const Workshop shop;
        const QStringList words{"",   "a b", "it's", "\"",    "$HOME",  "`id`", "*", "a\nb",
                                "\\", "!",   "~",    "[1,2]", "--host", "é;&|", ""};
        const Outcome outcome = shop.record(onBoard(
            QStringList{"-e", "ODD=$a 'b'", "--", "sh", "-c", R"(printf '<%s>' "$ODD" "$@")", "sh"} + words));
        QVERIFY2(outcome.status == 0, outcome.errors);
        QCOMPARE(QString{outcome.output}, "<$a 'b'><" + words.join("><") + ">");
    }

    void keepsStreamsAndStatus()
    {
        const Workshop shop;
        shop.shell("head -c 3000000 /dev/urandom >in; " + dwellProgram() +
                   " record --host board -qfo a.dwell sh -c 'cat; echo oops >&2; exit 255' <in >out "
                   "2>errors || echo $? >status");
        QCOMPARE(shop.shell("cmp in out && cat errors status").trimmed(), "oops\n255");
        QCOMPARE(reportRows(shop.path("a.dwell"), "summary")[0].toObject()["exit_code"], 255);
        QCOMPARE(shop.shell(dwellProgram() + " record -q --host board yes | head -1").trimmed(), "y");
        QCOMPARE(reportRows(shop.path("yes.dwell"), "summary")[0].toObject()["exit_code"], 128 + SIGPIPE);
    }

    void leavesDescendantsRunning()
    {
        const Workshop shop;
        const Outcome outcome =
            shop.record(onBoard({"-C", shop.path(""), "sh", "-c",
                                 "(until [ -e go ]; do sleep .05; done; echo late; touch survived) &"}));
        shop.write("go", "");
        DWELL_CONTAINS(outcome.errors, "Left running");
        QTRY_VERIFY_WITH_TIMEOUT(QFile::exists(shop.path("survived")), Patience);
    }

    void repeatsRuns()
    {
        const Workshop shop;
        QCOMPARE(
            shop.shell(dwellProgram() + " record -q --host board --repeat 2 -o runs echo a; ls runs | wc -l")
                .trimmed(),
            "a\na\n2");
    }

    void attachesUntilInterrupted()
    {
        const Workshop shop;
        BackgroundProcess target;
        target.start("sleep", {"600"});
        QVERIFY(target.waitForStarted());
        BackgroundProcess recorder;
        // Like Ctrl-C, the signal goes to ssh too.
        shop.start(recorder, QStringList{"setsid"} +
                                 shop.recordCommand(onBoard({"--pid", QString::number(target.processId())})));
        QByteArray errors;
        QVERIFY2(awaitError(recorder, errors, "recording on board"), errors);
        ::kill(-int(recorder.processId()), SIGINT);
        QVERIFY(recorder.waitForFinished(Patience));
        QVERIFY2(recorder.exitCode() == 0, errors + recorder.readAllStandardError());
        QCOMPARE(rowWhere(reportRows(shop.session(), "threads"), "name", "sleep")["pid"], target.processId());
        QCOMPARE(reportRows(shop.session(), "summary")[0].toObject()["complete"], true);
        QVERIFY(!target.waitForFinished(0));
    }

    void goesOnWhenTheConnectionDrops()
    {
        const Workshop shop;
        const QString fetch =
            recordAndDrop(shop, "until [ -e go ]; do echo tick; sleep .05; done; echo last words; exit 7");
        QVERIFY(!QFile::exists(shop.session()));
        DWELL_CONTAINS(runDwell({"fetch", "--host", "board"}).output, "still recording");
        shop.write("go", "");
        DWELL_CONTAINS(shop.shell(fetch + " 2>&1").toUtf8(), "last words");
        const QJsonObject summary = reportRows(shop.session(), "summary")[0].toObject();
        QCOMPARE(summary["exit_code"], 7);
        QCOMPARE(summary["complete"], true);
    }

    void fetchesWhatAKilledRecorderLeft()
    {
        const Workshop shop;
        const QString fetch = recordAndDrop(shop, "until [ -e go ]; do sleep .05; done; kill -9 $PPID");
        shop.write("go", "");
        shop.shell(fetch + ".");
        QCOMPARE(reportRows(shop.session(), "summary")[0].toObject()["complete"], false);
        QVERIFY(!reportRows(shop.session(), "threads").isEmpty());
    }

    void takesSymbolsFromASysroot()
    {
        const Workshop shop;
        shop.write("a.c", "#include <time.h>\n__attribute__((noinline)) void grind(void) { for (volatile int "
                          "i = 0; i < 1000000; ++i); }\n"
                          "int main(void) { while (clock() < 300000) grind(); }");
        shop.shell(
            "mkdir -p sysroot/usr/bin && cc -g -O1 a.c -o sysroot/usr/bin/a && strip -o a sysroot/usr/bin/a");
        const Outcome outcome = shop.record(onBoard({"--sysroot", "sysroot", shop.path("a")}));
        QVERIFY2(outcome.status == 0, outcome.errors);
        QVERIFY(
            rowWhere(reportRows(shop.session(), "functions"), "function", "grind")["self_samples"].toInt() >
            0);
    }

    void ignoresWhatALoginPrints()
    {
        const Workshop shop;
        const Outcome outcome =
            shop.record(onBoard({"--remote-dwell", "printf Welcome; " + dwellProgram(), "true"}));
        QVERIFY2(outcome.status == 0, outcome.errors);
        QCOMPARE(reportRows(shop.session(), "summary")[0].toObject()["exit_code"], 0);
    }

    void explainsFailures_data()
    {
        QTest::addColumn<QStringList>("arguments");
        QTest::addColumn<int>("status");
        QTest::addColumn<QString>("message");
        QTest::newRow("login") << QStringList{"--host", "refused", "true"} << 125
                               << "cannot connect to refused";
        QTest::newRow("no host") << QStringList{"--host", "", "true"} << 125 << "is not a host";
        QTest::newRow("option") << QStringList{"--host=-V", "true"} << 125 << "is not a host";
        QTest::newRow("no dwell") << onBoard({"--remote-dwell", "/absent/dwell", "true"}) << 125
                                  << "cannot find dwell on board";
        QTest::newRow("no room") << onBoard({"--remote-dwell",
                                             "env XDG_DATA_HOME=/dev/null " + dwellProgram(), "true"})
                                 << 125 << "on board: cannot make";
        QTest::newRow("no command") << onBoard({"no-such-command"}) << 127 << "command not found";
        QTest::newRow("no process") << onBoard({"--pid", QString::number(AbsentPid)}) << 125
                                    << "no such process";
        QTest::newRow("no sysroot") << onBoard({"--sysroot", "absent", "true"}) << 125
                                    << "cannot read the sysroot";
    }

    void explainsFailures()
    {
        QFETCH(QStringList, arguments);
        QFETCH(int, status);
        QFETCH(QString, message);
        const Workshop shop;
        const Outcome outcome = shop.record(arguments);
        DWELL_CONTAINS(outcome.errors, message.toUtf8());
        QCOMPARE(outcome.status, status);
        QCOMPARE(QDir{shop.path("")}.entryList(QDir::Files | QDir::Hidden), QStringList{});
    }
};

DWELL_TEST(RemoteTest);
#include "RemoteTest.moc"
