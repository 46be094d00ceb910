#include "collectors/sampling/AgentPreload.h"
#include "tests/recording/StackTotals.h"
#include "tests/support/TestRegistry.h"

#include <QDir>
#include <QTest>

#include <sys/stat.h>

using namespace dwell;
using namespace dwell::test;

namespace {

// Of the 50 ms that the targets work. The end of it can fall between two ticks.
constexpr Nanos MostOfTheWork = 25 * Millisecond;

constexpr const char* Foreigner =
    "#include <stdio.h>\n"
    "#include <stdlib.h>\n"
    "BURNER(work)\n"
    "int main(void)\n"
    "{\n"
    "    work(30);\n"
    "    printf(\"%d %d\\n\", getenv(\"LD_PRELOAD\") != NULL, getenv(\"DWELL_AGENT\") != NULL);\n"
    "    return 5;\n"
    "}\n"
    "#ifdef GO\n"
    "__asm__(\".section .note.go.buildid,\\\"a\\\",%note\\n.balign 4\\n.long 4, 4, 4\\n.ascii "
    "\\\"Go\\\\0\\\\0abcd\\\"\\n.text\");\n"
    "#endif\n";

QByteArray describe(const Outcome& outcome)
{
    return "status " + QByteArray::number(outcome.status) + "\n" + outcome.output +
           "errors: " + outcome.errors;
}

} // namespace

// Unless a test says otherwise, perf events are refused, so that the agent is what samples.
class AgentTest : public QObject {
    Q_OBJECT

    // Runs the command with and without the recorder.
    static void compareRuns(const UserFolder& folder, const QStringList& command,
                            const QStringList& before = {},
                            const QStringList& options = {"--sampler", "timers"})
    {
        const Outcome plain = folder.run(before + command);
        QVERIFY2(plain.status < 99, describe(plain));
        const Outcome recorded =
            folder.run(before + folder.recordCommand(options + QStringList{"-qf", "--"} + command));
        QVERIFY2(describe(recorded) == describe(plain),
                 describe(recorded) + "\ninstead of\n" + describe(plain));
    }

    static Nanos sampledWork(const UserFolder& folder)
    {
        return StackTotals{*openSession(folder.session()), Role::Samples}.of("work");
    }

private slots:
    void initTestCase()
    {
        if (const auto reason = whyNoTimers())
            QSKIP(reason->c_str());
    }

    void changesNothing_data()
    {
        QTest::addColumn<QString>("withdrawal");
        for (const char* name :
             {"surroundings",   "handle",     "reset",     "sigwait",      "sigprof", "calls",
              "sigsuspend",     "tiny-stack", "coroutine", "signal-stack", "cancel",  "libc-thread",
              "c11-thread",     "main-exits", "fork",      "vfork",        "spawn",   "fexecve",
              "no-environment", "system",     "popen",     "daemon"})
            QTest::newRow(name) << "";
        QTest::newRow("seccomp") << "fussy, because it restricts its system calls";
        QTest::newRow("mlockall") << "fussy, because its limits on memory";
        QTest::newRow("tiny-signal-stack") << "fussy, because a thread has a very small stack";
    }
    void changesNothing()
    {
        QFETCH(QString, withdrawal);
        const UserFolder folder{User::PerfRefused};
        compareRuns(folder, {folder.target("fussy"), QTest::currentDataTag()});
        if (withdrawal.isEmpty())
            QCOMPARE_GE(sampledWork(folder), MostOfTheWork);
        else
            QVERIFY(hasNoteWith(*openSession(folder.session()), withdrawal.toStdString()));
    }

    // There it takes no samples, but is still preloaded to watch locks.
    void changesNothingBesidePerfEvents_data() { changesNothing_data(); }
    void changesNothingBesidePerfEvents()
    {
        DWELL_SKIP_UNLESS_AVAILABLE(User::Ordinary);
        const UserFolder folder{User::Ordinary};
        compareRuns(folder, {folder.target("fussy"), QTest::currentDataTag()}, {}, {});
    }

    void staysOutOf_data()
    {
        QTest::addColumn<QStringList>("compiler");
        QTest::addColumn<QString>("reason");
        QTest::newRow("static") << QStringList{"gcc", "-static"} << "it is statically linked";
        QTest::newRow("static PIE") << QStringList{"gcc", "-static-pie"} << "it is statically linked";
        QTest::newRow("32-bit") << QStringList{"gcc", "-m32"} << "it is 32-bit";
        QTest::newRow("musl") << QStringList{"musl-gcc"} << "it is built on another C library";
        QTest::newRow("Go") << QStringList{"gcc", "-DGO"} << "it runs on Go's runtime";
        QTest::newRow("setuid") << QStringList{"gcc"} << "it gains privileges";
        for (const char* name : {"address", "thread", "leak"})
            QTest::newRow(name) << QStringList{"gcc", QString{"-fsanitize="} + name} << "it uses a sanitizer";
        QTest::newRow("address, linked in")
            << QStringList{"gcc", "-fsanitize=address", "-static-libasan"} << "it uses a sanitizer";
        QTest::newRow("thread, linked in")
            << QStringList{"gcc", "-fsanitize=thread", "-static-libtsan"} << "it uses a sanitizer";
    }
    void staysOutOf()
    {
        QFETCH(QStringList, compiler);
        QFETCH(QString, reason);
        const UserFolder folder{User::Ordinary};
        if (const QByteArray complaint = compile(folder, "foreign", Foreigner, compiler);
            !complaint.isEmpty())
            QSKIP(complaint);
        if (reason.contains("privileges") &&
            (::geteuid() != 0 || ::chmod(qPrintable(folder.path("foreign")), 04755) != 0))
            QSKIP("only root can make a program for another user");
        // Some sanitizers cannot live with every random layout.
        const QStringList steady{"setarch", "-R"};
        if (const Outcome alone = folder.run(steady + QStringList{"./foreign"}); alone.status != 5)
            QSKIP("it does not run here: " + alone.errors.left(200));

        const std::string note = "foreign, because " + reason.toStdString();
        compareRuns(folder, {"sh", "-c", "./foreign; echo $?"}, steady, {});
        compareRuns(folder, {"./foreign"}, steady);
        const SourceStatus status = sourceNamed(*openSession(folder.session()), "Call stacks");
        QVERIFY2(status.availability == Availability::Missing &&
                     status.detail.find(note) != std::string::npos,
                 status.detail.c_str());

        compareRuns(folder, {"sh", "-c", "./foreign; echo $?; \"$0\" work", folder.target("fussy")}, steady);
        QVERIFY(hasNoteWith(*openSession(folder.session()), note));
        QCOMPARE_GE(sampledWork(folder), MostOfTheWork);
    }

    void keepsTheUsersPreload()
    {
        const UserFolder folder{User::PerfRefused};
        QCOMPARE(compile(folder, "own.so", "int getpid(void) { return 42; }", {"gcc", "-shared", "-fPIC"}),
                 "");
        const QStringList preload{"env", "LD_PRELOAD=./own.so", "LAST=1"};
        const QStringList command{"sh", "-c", "echo $$; \"$0\" surroundings; \"$0\" system",
                                  folder.target("fussy")};
        // The recorder itself must not be fooled.
        const Outcome plain = folder.run(preload + command);
        const Outcome recorded =
            folder.record(QStringList{"-q", "-e", preload[1], "-e", preload[2]} + command);
        QVERIFY(plain.output.startsWith("42\n") && plain.output.contains("\nLD_PRELOAD=./own.so\n"));
        QCOMPARE(describe(recorded), describe(plain));
        QCOMPARE_GE(sampledWork(folder), 2 * MostOfTheWork);
    }

    void staysOutOfAProgramThatCouldNotLoadIt()
    {
        if (::geteuid() != 0)
            QSKIP("only root can become another user");
        const UserFolder folder{User::Root};
        compareRuns(folder, {folder.target("restricted"), "--user", "env", "-i", "env"});
        QVERIFY(hasNoteWith(*openSession(folder.session()), "env, because it runs as another user"));
    }

    void doesNotShowInLdd()
    {
        const UserFolder folder{User::PerfRefused};
        compareRuns(
            folder,
            {"sh", "-c",
             "LD_TRACE_LOADED_OBJECTS=1 /bin/true | cut -d ' ' -f 1; ulimit -v 20000; /bin/echo fits"});
    }

    void worksFromAPrefixWithASpace()
    {
        const UserFolder folder{User::Root};
        const QString library = "libexec/dwell/libdwell-agent.so";
        QVERIFY(QDir{}.mkpath(folder.path("a b:c/bin")) && QDir{}.mkpath(folder.path("a b:c/libexec/dwell")));
        QVERIFY(QFile::copy(dwellProgram(), folder.path("a b:c/bin/dwell")));
        const QStringList command{
            folder.path("a b:c/bin/dwell"), "record", "-f", "-o", folder.session(), "--sampler", "timers",
            folder.target("fussy"),         "vfork"};
        const Outcome without = folder.run(command);
        QVERIFY2(without.status == 0 && without.errors.contains("libdwell-agent.so cannot be read"),
                 without.errors);

        QVERIFY(QFile::copy(QFileInfo{dwellProgram()}.path() + "/../" + library,
                            folder.path("a b:c/" + library)));
        QCOMPARE(folder.run(command).output, "worked\nchild: 0\n");
        QCOMPARE_GE(sampledWork(folder), MostOfTheWork);
    }

    void doesNoHarmAfterTheRecorder_data()
    {
        QTest::addColumn<QString>("start");
        QTest::newRow("killed") << "kill -KILL $PPID; (";
        QTest::newRow("finished") << "(";
    }
    void doesNoHarmAfterTheRecorder()
    {
        QFETCH(QString, start);
        const UserFolder folder{User::PerfRefused};
        const QString script = start + "while kill -0 $PPID; do sleep 0.02; done 2>&-; \"$0\" system; \"$0\" "
                                       "vfork; echo over) >out 2>&1 &";
        folder.record({"sh", "-c", script, folder.target("fussy")});
        const auto output = [&] { return readFile(folder.path("out").toStdString()).value_or(""); };
        QTRY_VERIFY_WITH_TIMEOUT(output().ends_with("over\n"), Patience);
        const Outcome plain =
            folder.run({"sh", "-c", "\"$0\" system; \"$0\" vfork; echo over", folder.target("fussy")});
        QCOMPARE(QByteArray::fromStdString(output()), plain.output);
    }

    void survivesATargetThatOverwritesItsMemory()
    {
        const UserFolder folder{User::PerfRefused};
        const Outcome outcome = folder.record({folder.target("sampled"), "split=30", "scribble", "split=30"});
        QVERIFY2(outcome.status == 0 && outcome.output.contains("scribbled"), outcome.errors);
        const SnapshotPtr data = openSession(folder.session());
        QVERIFY(data->info().state == SessionState::Complete);
        QVERIFY(std::ranges::count(data->catalog().gaps, GapReason::Damaged, &Gap::reason) > 0);
    }
};

DWELL_TEST(AgentTest);
#include "AgentTest.moc"
