#include "tests/support/Errors.h"
#include "tests/support/Sanitizers.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Workshop.h"

#include <QDir>
#include <QTest>

#include <csignal>

using namespace dwell::test;

namespace {

qint64 figureOf(const QString& session, const QString& zone, const QString& column = "count",
                const QStringList& options = {})
{
    return rowWhere(reportRows(session, "zones", options), "name", zone)[column].toInteger(-1);
}

QJsonObject summaryOf(const QString& session)
{
    return reportRows(session, "summary").first().toObject();
}

// `probed serve`, which was started without a recorder.
class Server {
public:
    explicit Server(const UserFolder& folder) : m_folder{folder}
    {
        folder.start(m_process, {folder.target("probed"), "serve"});
    }
    Server(const Server&) = delete;
    ~Server()
    {
        m_process.closeWriteChannel();
        m_process.waitForFinished(Patience);
    }

    // Returns whether it is being recorded.
    bool ask(const QByteArray& line = {})
    {
        m_process.write(line + '\n');
        while (!m_process.canReadLine() && m_process.waitForReadyRead(Patience)) {
        }
        const QByteArrayList answer = m_process.readLine().trimmed().split(' ');
        m_pid = answer.last();
        return answer.first() == "1";
    }

    QStringList attachCommand(const QString& session) const
    {
        return {m_folder.dwell(), "record", "-o", m_folder.path(session), "--pid", m_pid};
    }

    bool attach(QProcess& recorder, const QString& session)
    {
        ask();
        m_folder.start(recorder, attachCommand(session));
        return QTest::qWaitFor([&] { return QFile::exists(m_folder.path(session)) && ask(); }, Patience);
    }

private:
    const UserFolder& m_folder;
    QProcess m_process;
    QString m_pid;
};

bool stop(QProcess& recorder, int signal = SIGINT)
{
    ::kill(pid_t(recorder.processId()), signal);
    return recorder.waitForFinished(Patience);
}

} // namespace

class ProbeTest : public QObject {
    Q_OBJECT

private slots:
    void recordsEveryKindOfEvent_data() { addUserRows(); }
    void recordsEveryKindOfEvent()
    {
        QFETCH(User, user);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        const Outcome outcome =
            folder.record({"-e", "PROBED_EARLY=1", "--", folder.target("probed"), "everything"});
        QCOMPARE(outcome.status, 0);
        const QString session = folder.session();

        QCOMPARE(figureOf(session, "before main"), 1);
        QCOMPARE(figureOf(session, "after main"), 1);
        QCOMPARE(figureOf(session, "outer"), 1000);
        QCOMPARE(figureOf(session, "inner", "count", {"--tag", "UL"}), 250);
        QCOMPARE(figureOf(session, "outer", "self_ns"),
                 figureOf(session, "outer", "total_ns") - figureOf(session, "inner", "total_ns"));
        QCOMPARE(figureOf(session, "careful"), 1);
        QCOMPARE(figureOf(session, "forgotten", "unfinished"), 1);
        QCOMPARE(reportRows(session, "frames").first()["count"], 999);
        QCOMPARE(reportRows(session, "plots").first().toObject(), (QJsonObject{{"name", "backlog"},
                                                                               {"count", 1000},
                                                                               {"min", 0},
                                                                               {"max", 499.5},
                                                                               {"mean", 249.75},
                                                                               {"last", 499.5}}));
        QCOMPARE(summaryOf(session)["lost_events"], 1);
        const QJsonArray messages = reportRows(session, "messages");
        QCOMPARE(messages.at(0)["text"], "hello");
        QCOMPARE(messages.at(1)["text"], "jello");
        const QJsonArray threads = reportRows(session, "threads");
        QCOMPARE(threads.size(), 1);
        QCOMPARE(threads.first()["name"], "a) b,\"<b>\n\\xff");

        // The target's own clock brackets both ends of this zone, however the machine delays it.
        constexpr qint64 Slack = 20'000;
        const QByteArrayList clock = outcome.output.split(' ');
        const QJsonValue sleep = reportRows(session, "slowest", {"--zone", "sleep"}).first();
        const qint64 start = summaryOf(session)["start_ns"].toInteger() + sleep["start_ns"].toInteger();
        const qint64 end = start + sleep["duration_ns"].toInteger();
        QVERIFY(start >= clock[0].toLongLong() - Slack && start <= clock[1].toLongLong() + Slack);
        QVERIFY(end >= clock[2].toLongLong() - Slack && end <= clock[3].toLongLong() + Slack);
        QCOMPARE(sleep["value"].toInteger(), 9'007'199'254'740'993);
    }

    // Threads that nobody joins take over each other's slots and blocks, in an order that only the recorder
    // knows. Then the program forks beside a thread.
    void givesThreadSanitizerNothingToReport()
    {
        const Workshop shop;
        shop.write("a.c", R"(#include <dwell/dwell.h>
            #include <pthread.h>
            #include <sys/wait.h>
            #include <unistd.h>
            static void* linger(void* unused) { pause(); return unused; }
            static void* run(void* unused) {
                for (int i = 0; i < 1000; ++i) { DWELL_MESSAGE("some text"); DWELL_COUNT("node", "item", i % 4, 1); }
                return unused;
            }
            int main(void) {
                for (int i = 0; i < 8; ++i) { pthread_t t; pthread_create(&t, 0, run, 0); pthread_detach(t); usleep(60000); }
                pthread_t t;
                pthread_create(&t, 0, linger, 0);
                if (fork() == 0) { run(0); _exit(0); }
                wait(0);
            })");
        const QString libraries = QCoreApplication::applicationDirPath() + "/../lib";
        shop.shell("gcc -O1 -fsanitize=thread a.c -I" DWELL_SOURCE_DIR "/collectors/probe/include -L" +
                   libraries + " -ldwell -Wl,-rpath," + libraries);
        const Outcome outcome = shop.record({"--", shop.path("a.out")});
        QVERIFY2(outcome.status == 0 && !outcome.errors.contains("ThreadSanitizer"), outcome.errors);
        QVERIFY(!reportRows(shop.session(), "messages").isEmpty());
    }

    void keepsBriefThreads_data() { addUserRows(); }
    void keepsBriefThreads()
    {
        QFETCH(User, user);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        QCOMPARE(folder.record({"--", folder.target("probed"), "threads", "2000"}).status, 0);
        QCOMPARE(figureOf(folder.session(), "brief"), 6000);
        QCOMPARE(reportRows(folder.session(), "threads", {"--thread", "brief"}).size(), 2000);
        if (!HasSanitizersThread)
            QCOMPARE(reportRows(folder.session(), "threads").size(), 2001);
    }

    void followsForkAndExec_data() { addUserRows(); }
    void followsForkAndExec()
    {
        QFETCH(User, user);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        QCOMPARE(folder.record({"--", folder.target("probed"), "fork", "50"}).status, 0);
        QCOMPARE(figureOf(folder.session(), "parent"), 1);
        QCOMPARE(figureOf(folder.session(), "forked"), 100);
        QCOMPARE(figureOf(folder.session(), "until exec", "unfinished"), 50);
        QCOMPARE(figureOf(folder.session(), "plain"), 250);
        if (!HasSanitizersThread)
            QCOMPARE(reportRows(folder.session(), "threads").size(), 51);
    }

    void followsAProgramWhoseEnvironmentIsEmptied()
    {
        const UserFolder folder{User::PerfRefused};
        // The build folder may be closed to this user.
        const QString libraries = "LD_LIBRARY_PATH=" + folder.path("build/lib");
        QCOMPARE(folder.record({"--", "env", "-i", libraries, folder.target("probed"), "fork", "3"}).status,
                 0);
        QCOMPARE(figureOf(folder.session(), "parent"), 1);
        QCOMPARE(figureOf(folder.session(), "plain"), 15);
    }

    void survivesTheTargetsDeath()
    {
        const UserFolder folder{User::PerfRefused};
        QCOMPARE(folder.record({"--", folder.target("probed"), "killed", "100000"}).status, 128 + SIGKILL);
        QCOMPARE(figureOf(folder.session(), "done", "count", {"--tag", "last"}), 100'000);
        QCOMPARE(figureOf(folder.session(), "doomed"), 0);
        QCOMPARE(figureOf(folder.session(), "doomed", "unfinished"), 1);
    }

    void countsZonesThatAreTooDeep()
    {
        const UserFolder folder{User::PerfRefused};
        QCOMPARE(folder.record({"--", folder.target("probed"), "deep", "600"}).status, 0);
        QCOMPARE(figureOf(folder.session(), "deep"), 511);
        QCOMPARE(summaryOf(folder.session())["lost_events"], 89);
    }

    void writtenPlusLostIsProduced()
    {
        const UserFolder folder{User::PerfRefused};
        const Outcome outcome =
            folder.record({"--buffer", "256K", "--", folder.target("probed"), "flood", "1000000"});
        QCOMPARE(outcome.status, 0);
        const qint64 lost = summaryOf(folder.session())["lost_events"].toInteger();
        qint64 written = 0;
        for (const QJsonValue row : reportRows(folder.session(), "zones"))
            written += row["count"].toInteger();
        QVERIFY(lost > 900'000);
        QCOMPARE(written + lost, 2'000'001);
        DWELL_CONTAINS(runDwell({"report", folder.session(), "zones"}).output, "probe events were lost");
    }

    void outlastsATargetThatScribbles()
    {
        for (int seed = 1; seed <= 4; ++seed) {
            const UserFolder folder{User::PerfRefused};
            QCOMPARE(folder.record({"--", folder.target("probed"), "scribble", QString::number(seed)}).status,
                     0);
            QCOMPARE(summaryOf(folder.session())["complete"], true);
            QCOMPARE(runDwell({"report", folder.session()}).status, 0);
        }
    }

    void attachesLeavesAndAttachesAgain_data() { addUserRows(); }
    void attachesLeavesAndAttachesAgain()
    {
        QFETCH(User, user);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        Server server{folder};
        QVERIFY(!server.ask("7"));
        QProcess recorder;
        QVERIFY(server.attach(recorder, "first.dwell"));
        server.ask("1000");
        server.ask("(");
        const Outcome rival = folder.run(server.attachCommand("rival.dwell"));
        QCOMPARE(rival.status, 125);
        DWELL_CONTAINS(rival.errors, "already being recorded");
        QVERIFY(server.ask("f"));
        QVERIFY(stop(recorder));

        QVERIFY(!server.ask("("));
        QVERIFY(server.attach(recorder, "second.dwell"));
        for (const char* line : {")", "20", ")", "300"})
            server.ask(line);
        QVERIFY(stop(recorder));

        const QString first = folder.path("first.dwell");
        QCOMPARE(figureOf(first, "request"), 1000);
        QCOMPARE(figureOf(first, "bracket", "unfinished"), 1);
        QCOMPARE(figureOf(first, "forked"), 2);
        QCOMPARE(figureOf(first, "plain"), 5);
        const QJsonArray second = reportRows(folder.path("second.dwell"), "zones", {"--thread", "server"});
        QCOMPARE(second.size(), 1);
        QCOMPARE(second.first()["count"], 320);
    }

    void attachesToAChildForkedEarlier()
    {
        const UserFolder folder{User::PerfRefused};
        Server server{folder};
        QProcess recorder;
        // The first recording makes the call site remember its name's id.
        QVERIFY(server.attach(recorder, "parent.dwell"));
        server.ask("1");
        QVERIFY(stop(recorder));
        server.ask("d");
        QVERIFY(server.attach(recorder, "child.dwell"));
        server.ask("42");
        QVERIFY(stop(recorder));
        QCOMPARE(figureOf(folder.path("child.dwell"), "request"), 42);
        if (!HasSanitizersThread)
            QCOMPARE(reportRows(folder.path("child.dwell"), "threads").size(), 1);
    }

    void aKilledRecorderLeavesItsCommitsAndAFreeTarget()
    {
        const UserFolder folder{User::PerfRefused};
        Server server{folder};
        QProcess recorder;
        QVERIFY(server.attach(recorder, "killed.dwell"));
        server.ask("(");
        server.ask("5000");
        const QString killed = folder.path("killed.dwell");
        QTRY_VERIFY_WITH_TIMEOUT(
            runDwell({"report", killed, "zones", "--format", "csv"}).output.contains("request,5000,"),
            Patience);
        QVERIFY(stop(recorder, SIGKILL));
        QCOMPARE(figureOf(killed, "request"), 5000);
        QCOMPARE(figureOf(killed, "bracket", "unfinished"), 1);
        QCOMPARE(summaryOf(killed)["complete"], false);
        QVERIFY(!QFile::exists(killed + "-wal"));

        // It notices as its backlog grows.
        QVERIFY(!server.ask("4000000"));
        QVERIFY(server.attach(recorder, "next.dwell"));
        server.ask("100000");
        QVERIFY(stop(recorder));
        QCOMPARE(figureOf(folder.path("next.dwell"), "request"), 100'000);
        QCOMPARE(summaryOf(folder.path("next.dwell"))["lost_events"], 0);
    }

    void seesOneThreadInAnotherPidNamespace()
    {
        if (run("unshare", {"--pid", "--fork", "--mount-proc", "true"}).status != 0)
            QSKIP("PID namespaces are not allowed here");
        const UserFolder folder{User::Root};
        QProcess recorder;
        folder.start(recorder, folder.recordCommand({"--", "unshare", "--pid", "--fork", "--mount-proc",
                                                     folder.target("probed"), "serve"}));
        recorder.write("9\n");
        QTRY_VERIFY_WITH_TIMEOUT(runDwell({"report", folder.session(), "zones"}).output.contains("request"),
                                 Patience);
        recorder.closeWriteChannel();
        QVERIFY(recorder.waitForFinished(Patience));
        QCOMPARE(figureOf(folder.session(), "request", "count", {"--thread", "server"}), 9);
        QCOMPARE(reportRows(folder.session(), "threads").size(), 2);
    }

    void recordsTheRestWhenThereCanBeNoSharedMemory()
    {
        const UserFolder folder{User::PerfRefused};
        const Outcome outcome =
            folder.run(QStringList{"prlimit", "--fsize=8000000"} +
                       folder.recordCommand({"--", folder.target("probed"), "zones", "5"}));
        QCOMPARE(outcome.status, 0);
        QCOMPARE(reportRows(folder.session(), "threads").size(), 1);
        DWELL_CONTAINS(runDwell({"report", folder.session()}).output, "shared memory");
    }
};

DWELL_TEST(ProbeTest);
#include "ProbeTest.moc"
