#include "storage/session/SessionReader.h"
#include "tests/recording/faults/Faults.h"

#include <sys/stat.h>
#include <unistd.h>

using namespace dwell;
using namespace dwell::test;

class RivalsTest : public QObject {
    Q_OBJECT

    static void startRecording(const UserFolder& folder, QProcess& recorder)
    {
        const auto inode = [&] {
            struct stat status{};
            stat(qPrintable(folder.session()), &status);
            return status.st_ino;
        };
        const ino_t earlier = inode();
        folder.start(recorder,
                     folder.recordCommand({"-f", folder.target("faulty"), "noise=700", "wait", "noise=77"}));
        awaitTarget(recorder);
        await("the first zones", [&] {
            return inode() != earlier && inode() != 0 && zonesIn(*openSession(folder.session())) == 700;
        });
    }

    static void finishRecording(QProcess& recorder, const QString& session)
    {
        releaseTarget(recorder);
        const Outcome outcome = outcomeOf(recorder);
        require(outcome.status == 0, outcome.errors);
        require(zonesIn(*openSession(session)) == 777, "zones are missing");
    }

    // They stay until they are released, so all of them overlap.
    static int winnersAmong(const UserFolder& folder, const QStringList& options, int count)
    {
        std::deque<BackgroundProcess> recorders(static_cast<std::size_t>(count));
        const QStringList command = QStringList{folder.dwell(), "record"} + options +
                                    QStringList{folder.target("faulty"), "noise=700", "wait", "noise=77"};
        for (QProcess& recorder : recorders)
            folder.start(recorder, command);
        for (QProcess& recorder : recorders)
            recorder.waitForReadyRead(Patience);
        int winners = 0;
        for (QProcess& recorder : recorders) {
            recorder.closeWriteChannel();
            const Outcome outcome = outcomeOf(recorder);
            require(outcome.status == (outcome.output.isEmpty() ? 125 : 0), outcome.errors);
            winners += outcome.status == 0 ? 1 : 0;
        }
        return winners;
    }

private slots:
    void oneOfManyGetsTheFileAndTheOthersRunNothing()
    {
        QCOMPARE(asEachUser(3,
                            [](int, const UserFolder& folder) {
                                for (const char* option : {"-q", "-f", "-f", "-f"}) {
                                    require(winnersAmong(folder, {option, "-o", "session.dwell"}, 4) == 1,
                                            "not one has won");
                                    require(zonesIn(*openSession(folder.session())) == 777,
                                            "zones are missing");
                                    require(filesIn(folder.path("")).size() == 1, "there is litter");
                                }
                            }),
                 "");
    }

    void recordersWithoutANameEachFindOne()
    {
        const UserFolder folder{User::PerfRefused};
        QCOMPARE(winnersAmong(folder, {}, 5), 5);
        QCOMPARE(filesIn(folder.path("")).size(), 5);
        for (const QString& name : filesIn(folder.path("")))
            QCOMPARE(zonesIn(*openSession(folder.path(name))), 777);
    }

    void nothingReplacesAFileThatIsBeingRecorded()
    {
        const UserFolder folder{User::Root};
        const QString other = folder.path("other.dwell");
        QCOMPARE(runDwell({"record", "-o", other, "true"}).status, 0);
        putBytes(folder.path("a.folded"), "main;solve 3\n");
        BackgroundProcess recorder;
        startRecording(folder, recorder);
        QVERIFY(QFile::link(folder.session(), folder.path("link.dwell")));

        for (const QString& target : {folder.session(), folder.path("link.dwell")}) {
            for (const QStringList& arguments : QList<QStringList>{{"record", "-fo", target, "echo", "ran"},
                                                                   {"import", "a.folded", "-fo", target},
                                                                   {"merge", other, "-fo", target}}) {
                const Outcome outcome = folder.run(QStringList{folder.dwell()} + arguments);
                QCOMPARE(outcome.output, "");
                DWELL_CONTAINS(outcome.errors, "is still recording to");
            }
            DWELL_CONTAINS(runDwell({"export", other, "--to", "csv", "-o", target}).errors,
                           "is a Dwell session");
            DWELL_CONTAINS(
                errorOf([&] { SessionReader{other.toStdString()}.saveAs(target.toStdString(), true); }),
                "is still recording to");
        }
        // From a container, which cannot see the recorder.
        const QStringList container{"unshare", "--pid", "--fork", "--mount-proc"};
        if (folder.run(container + QStringList{"true"}).status == 0)
            DWELL_CONTAINS(folder.run(container + folder.recordCommand({"-f", "true"})).errors,
                           "is being written to");
        finishRecording(recorder, folder.session());
    }

    void aSecondRecorderLeavesTheFirstItsProcess()
    {
        QCOMPARE(asEachUser(
                     3,
                     [](int, const UserFolder& folder) {
                         BackgroundProcess recorder;
                         folder.start(recorder, folder.recordCommand({folder.target("faulty"), "noise=700",
                                                                      "wait", "noise=77"}));
                         const Outcome rival = folder.run({folder.dwell(), "record", "-o", "rival.dwell",
                                                           "--pid", QString::number(awaitTarget(recorder))});
                         require(rival.status == 125 && rival.errors.contains("already being recorded"),
                                 rival.errors);
                         finishRecording(recorder, folder.session());
                         require(filesIn(folder.path("")).size() == 1, "there is litter");
                     }),
                 "");
    }

    // Without the probe there is nothing for them to share.
    void twoRecordersCanWatchAPlainProcess()
    {
        const UserFolder folder{User::Ordinary};
        BackgroundProcess target;
        folder.start(target, {"sh", "-c", "echo $$; read line"});
        const QString pid = QString::number(awaitTarget(target));
        BackgroundProcess first;
        folder.start(first, folder.recordCommand({"--pid", pid}));
        await("the session", [&] { return QFile::exists(folder.session()); });
        QCOMPARE(
            folder.run({folder.dwell(), "record", "-o", "second.dwell", "-d", "50ms", "--pid", pid}).status,
            0);
        releaseTarget(target);
        QCOMPARE(outcomeOf(first).status, 0);
        QCOMPARE(flawOf(*openSession(folder.session())), "");
        QCOMPARE(flawOf(*openSession(folder.path("second.dwell"))), "");
    }

    void anOpenSessionOutlivesItsReplacement()
    {
        const UserFolder folder{User::Root};
        QCOMPARE(folder.record({folder.target("faulty"), "noise=9000"}).status, 0);
        const auto expected = everyReportOf(*openSession(folder.session()));
        const SessionReader reader{folder.session().toStdString()};
        const SnapshotPtr old = reader.snapshot();
        BackgroundProcess recorder;
        startRecording(folder, recorder);
        QVERIFY(everyReportOf(*old) == expected);
        QCOMPARE(zonesIn(*reader.snapshot()), 9000);
        finishRecording(recorder, folder.session());
    }

    void aRecordingThatIsMovedAwayIsWholeAndSparesItsSuccessor()
    {
        const UserFolder folder{User::Root};
        BackgroundProcess first;
        startRecording(folder, first);
        QVERIFY(QFile::rename(folder.session(), folder.path("moved.dwell")));
        BackgroundProcess second;
        startRecording(folder, second);
        finishRecording(first, folder.path("moved.dwell"));
        second.kill();
        outcomeOf(second);
        QCOMPARE(zonesIn(*openSession(folder.session())), 700);
    }

    void savingOntoTheOpenFileChangesNothing()
    {
        const UserFolder folder{User::Root};
        BackgroundProcess recorder;
        startRecording(folder, recorder);
        QVERIFY(QFile::link(folder.session(), folder.path("soft.dwell")));
        QCOMPARE(::link(qPrintable(folder.session()), qPrintable(folder.path("hard.dwell"))), 0);
        const SessionReader reader{folder.session().toStdString()};
        const QStringList names{"session.dwell", "soft.dwell", "hard.dwell"};
        for (const QString& name : names)
            reader.saveAs(folder.path(name).toStdString(), true);
        releaseTarget(recorder);
        await("the end", [&] { return reader.snapshot()->info().state == SessionState::Complete; });
        QCOMPARE(outcomeOf(recorder).status, 0);
        for (const QString& name : names) {
            reader.saveAs(folder.path(name).toStdString(), true);
            QCOMPARE(zonesIn(*openSession(folder.path(name))), 777);
        }
    }

    void anInterruptedCopyLeavesTheOldFile()
    {
        const UserFolder folder{User::Root};
        QCOMPARE(folder.record({folder.target("faulty"), "noise=700000"}).status, 0);
        const QString target = folder.path("old.dwell");
        putBytes(target, "precious");
        const std::stop_source cancelled;
        cancelled.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, SessionReader{folder.session().toStdString()}.saveAs(
                                                target.toStdString(), true, cancelled.get_token()));
        QCOMPARE(bytesOf(target), "precious");
        QCOMPARE(filesIn(folder.path("")).size(), 2);
    }

    // An import that waits for its input stands for any writer that is killed halfway.
    void theNextWriterClearsAwayWhatAKilledOneLeft()
    {
        const UserFolder folder{User::Root};
        putBytes(folder.session(), "precious");
        BackgroundProcess import;
        folder.start(import, {folder.dwell(), "import", "-", "-fo", folder.session()});
        await("its file", [&] {
            const QFileInfoList parts =
                QDir{folder.path("")}.entryInfoList({".*.part"}, QDir::Files | QDir::Hidden);
            return !parts.isEmpty() && parts.first().size() > 0;
        });
        DWELL_CONTAINS(folder.record({"-f", "true"}).errors, "is being written to");
        import.kill();
        outcomeOf(import);
        QCOMPARE(bytesOf(folder.session()), "precious");
        QCOMPARE(folder.record({"-f", "true"}).status, 0);
        QCOMPARE(filesIn(folder.path("")), {"session.dwell"});
    }
};

DWELL_TEST(RivalsTest);
#include "RivalsTest.moc"
