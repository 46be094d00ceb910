#include "storage/session/SessionFile.h"
#include "core/lanes/LaneQueries.h"
#include "storage/session/SessionReader.h"
#include "tests/support/Errors.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Users.h"

#include <QDir>
#include <QTest>

#include <thread>

using namespace dwell;
using namespace dwell::test;

namespace {

QStringList filesBeside(const std::string& path)
{
    return QFileInfo{path.c_str()}.dir().entryList(QDir::Files | QDir::Hidden);
}

QByteArray sql(const std::string& path, const QString& statement)
{
    return run("sqlite3", {path.c_str(), statement}).output.trimmed();
}

QByteArray contentOf(const std::string& path)
{
    QFile file{path.c_str()};
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray{};
}

void addZones(SessionFixture& session, Nanos first, Nanos last)
{
    const ThreadId thread = first == 0 ? session.addThread("main") : ThreadId{0};
    for (Nanos index = first; index < last; ++index)
        session.addZone(thread, 0, "zone", {index * 10, index * 10 + 2 + index % 3}, 1);
}

} // namespace

class SessionFileTest : public QObject {
    Q_OBJECT

private slots:
    void isReadableWhileRecordingAndOneFileAfterwards()
    {
        SessionFixture session;
        addZones(session, 0, 5000);
        QVERIFY(!QFile::exists(session.path().c_str()));
        session.commit(0);
        const SessionReader reader{session.path()};
        addZones(session, 5000, 90'000);
        const SnapshotPtr early = reader.snapshot();
        QCOMPARE(early->info().state, SessionState::Recording);
        QCOMPARE(early->info().recorderPid, int(QCoreApplication::applicationPid()));
        QCOMPARE(early->lane(LaneId{0}).total.count, 5000);

        {
            const std::jthread recorder{[&] { session.builder().finish(0); }};
            while (reader.snapshot()->info().state == SessionState::Recording)
                std::this_thread::yield();
            // The rest of this chunk may still be in the log alone.
            QCOMPARE(eventAt(*reader.snapshot(), LaneId{0}, 6000).start, 60'000);
        }
        QCOMPARE(eventAt(*early, LaneId{0}, 4999).start, 49'990);
        QCOMPARE(reader.snapshot()->lane(LaneId{0}).total.count, 90'000);
        QCOMPARE(filesBeside(session.path()), {"fixture.dwell"});
        QCOMPARE(sql(session.path(), "PRAGMA journal_mode"), "delete");
        QCOMPARE(sql(session.path(), "SELECT text, count, total_ns, self_ns, min_ns, max_ns FROM zone_totals "
                                     "JOIN names ON name = id"),
                 "zone|90000|270000|180000|2|4");
    }

    // A reader that had to make them could be another user, and so lock the recorder out.
    void keepsItsSideFilesUntilTheWriterHasConnected()
    {
        const QTemporaryDir folder;
        const std::string path = folder.filePath("a.dwell").toStdString();
        StagedSession staged{path, false};
        createSchema(staged.database(), 4096);
        const FileDescriptor claim = staged.publishWithSideFiles();
        const QStringList all{"a.dwell", "a.dwell-shm", "a.dwell-wal"};
        QCOMPARE(filesBeside(path), all);
        QCOMPARE(sql(path, "PRAGMA journal_mode"), "wal");
        QCOMPARE(filesBeside(path), all);

        releaseSideFiles(claim);
        QCOMPARE(sql(path, "PRAGMA journal_mode"), "wal");
        QCOMPARE(filesBeside(path), {"a.dwell"});
    }

    void keepsStacksAsTheyGrow()
    {
        SessionFixture session;
        const StackId first = session.stack("main;solve");
        session.commit(0);
        const SessionReader reader{session.path()};
        QCOMPARE(reader.snapshot()->stacks()->nodes.size(), 4U);

        StackBuilder& stacks = session.stacks();
        QCOMPARE(session.stack("main;solve"), first);
        const Module kernel{"[kernel]", "ab12", ModuleKind::Kernel, SymbolDetail::Lines};
        const ModuleId module = stacks.module(kernel);
        const Site site{module,
                        0xffffffff81000010,
                        true,
                        {{stacks.function(module, "outer"), stacks.file("a.c"), 7},
                         {stacks.function(module, "in\xffner")}}};
        const StackId second = stacks.push(first, stacks.addSite(site));
        session.commit(0);

        const auto table = reader.snapshot()->stacks();
        const auto [caller, leaf] = (*table)[second];
        QCOMPARE(caller, first);
        QVERIFY((*table)[leaf] == site && (*table)[module] == kernel);
        QCOMPARE((*table)[site.frames[0].file], "a.c");
        QCOMPARE((*table)[site.frames[1].function].name, "in\\xffner");
        QVERIFY(*session.finish(0)->stacks() == *table);

        sql(session.path(), "UPDATE checksums SET sum = NULL; UPDATE stacks SET caller = id");
        DWELL_CONTAINS(errorOf([&] { SessionReader{session.path()}.snapshot()->stacks(); }), "damaged");
    }

    void opensFromAReadOnlyFolder_data()
    {
        QTest::addColumn<QString>("journalMode");
        QTest::newRow("finished") << "delete";
        QTest::newRow("left in WAL mode") << "wal";
    }

    void opensFromAReadOnlyFolder()
    {
        QFETCH(QString, journalMode);
        SessionFixture session;
        addZones(session, 0, 10);
        session.finish(0);
        sql(session.path(), "PRAGMA journal_mode = " + journalMode);
        const UserFolder folder{User::Ordinary};
        const QString shelf = folder.path("shelf #1?%20");
        QVERIFY(QDir{}.mkdir(shelf) && QFile::copy(session.path().c_str(), shelf + "/a.dwell"));
        run("chmod", {"-R", "a=rX", shelf});
        const Outcome outcome =
            folder.run({folder.dwell(), "report", shelf + "/a.dwell", "zones", "--format", "csv"});
        run("chmod", {"u+w", shelf});
        QCOMPARE(outcome.errors, "");
        DWELL_CONTAINS(outcome.output, "zone,10,29,");
    }

    void anAbandonedRecordingKeepsWhatItCommitted()
    {
        const QTemporaryDir folder;
        const std::string path = folder.filePath("a.dwell").toStdString();
        {
            SessionWriter writer{path, false};
            SessionBuilder builder{writer};
            LaneWriter& lane = builder.lane(builder.addTrack({}));
            lane.append({1, 2});
            builder.commit(5);
            for (Nanos time = 10; time < 10'000; ++time)
                lane.append({time, time});
        }
        const SnapshotPtr data = SessionReader{path}.snapshot();
        QCOMPARE(data->info().state, SessionState::Interrupted);
        QCOMPARE(data->range().end, 5);
        QCOMPARE(data->lane(LaneId{0}).total.count, 1);
        QCOMPARE(filesBeside(path), {"a.dwell"});
    }

    void leavesAnExistingFileAloneUntilTheFirstCommit()
    {
        const QTemporaryDir folder;
        const std::string path = folder.filePath("a.dwell").toStdString();
        writeExport(path, "precious");
        DWELL_CONTAINS(errorOf([&] { SessionWriter(path, false); }), "already exists");
        SessionWriter(path, true).waitUntilStored();
        QCOMPARE(contentOf(path), "precious");
        QCOMPARE(filesBeside(path), {"a.dwell"});
        DWELL_CONTAINS(errorOf([&] { SessionWriter(path + "-missing/a.dwell", false); }),
                       "create its folder");
        DWELL_CONTAINS(errorOf([&] { SessionWriter(folder.path().toStdString(), true); }), "is a folder");
        DWELL_CONTAINS(errorOf([&] { SessionWriter("/dev/null", true); }), "pipe or device");
    }

    void savesACopyThatStandsAlone()
    {
        SessionFixture session;
        addZones(session, 0, 5000);
        session.commit(0);
        const QTemporaryDir folder;
        const std::string copy = folder.filePath("copy.dwell").toStdString();
        const SessionReader reader{session.path()};
        reader.saveAs(copy, false);
        QCOMPARE(filesBeside(copy), {"copy.dwell"});
        QCOMPARE(sql(copy, "PRAGMA journal_mode"), "delete");
        const SnapshotPtr data = SessionReader{copy}.snapshot();
        QCOMPARE(data->info().state, SessionState::Interrupted);
        QCOMPARE(eventAt(*data, LaneId{0}, 4999).start, 49'990);

        DWELL_CONTAINS(errorOf([&] { reader.saveAs(copy, false); }), "already exists");
        DWELL_CONTAINS(errorOf([&] { writeExport(copy, "a,b"); }), "is a Dwell session");
        reader.saveAs(session.path(), true);
        addZones(session, 5000, 5001);
        QCOMPARE(session.commit(0)->lane(LaneId{0}).total.count, 5001);
    }

    void refusesWhatItCannotRead_data()
    {
        QTest::addColumn<QString>("change");
        QTest::addColumn<QString>("message");
        QTest::newRow("newer") << "PRAGMA user_version = 9999" << "newer release";
        QTest::newRow("another program's") << "PRAGMA application_id = 7" << "not a Dwell session";
        QTest::newRow("table missing") << "DROP TABLE lanes" << "damaged";
        QTest::newRow("view for a table")
            << "DROP TABLE notes; CREATE VIEW notes AS SELECT 'x' AS text" << "damaged";
        QTest::newRow("row missing") << "DELETE FROM names WHERE id = 0" << "damaged";
        QTest::newRow("dangling id") << "UPDATE tracks SET thread = 5" << "damaged";
        QTest::newRow("events missing") << "DELETE FROM blocks WHERE level = 0 AND first = 0" << "damaged";
        QTest::newRow("events cut") << "UPDATE blocks SET data = substr(data, 1, 30)" << "damaged";
    }

    void refusesWhatItCannotRead()
    {
        QFETCH(QString, change);
        QFETCH(QString, message);
        SessionFixture session;
        addZones(session, 0, 5000);
        session.finish(0);
        // Without checksums, so that what lies behind them is tried.
        sql(session.path(), "UPDATE checksums SET sum = NULL; " + change);
        const QByteArray before = contentOf(session.path());
        const Outcome outcome = runDwell({"report", session.path().c_str(), "zones", "--from", "100ns"});
        QCOMPARE(outcome.status, 2);
        DWELL_CONTAINS(outcome.errors, message);
        QCOMPARE(contentOf(session.path()), before);
    }

    void refusesFilesThatAreNoSession()
    {
        const QTemporaryDir folder;
        const std::string path = folder.filePath("a.dwell").toStdString();
        DWELL_CONTAINS(errorOf([&] { SessionReader{path}; }), "no such file");
        for (const std::string& content : {std::string{}, std::string{"short"}, std::string(5000, 'x')}) {
            writeExport(path, content);
            DWELL_CONTAINS(errorOf([&] { SessionReader{path}; }), "not a Dwell session");
            QCOMPARE(contentOf(path).toStdString(), content);
            QCOMPARE(filesBeside(path), {"a.dwell"});
        }
    }

    void refusesATruncatedSession()
    {
        SessionFixture session;
        addZones(session, 0, 5000);
        session.finish(0);
        QFile file{session.path().c_str()};
        QVERIFY(file.resize(file.size() / 2));
        DWELL_CONTAINS(errorOf([&] { SessionReader{session.path()}.snapshot(); }), "damaged");
    }
};

DWELL_TEST(SessionFileTest);
#include "SessionFileTest.moc"
