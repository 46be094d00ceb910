#include "storage/session/SessionReader.h"
#include "tests/recording/faults/Faults.h"

#include <QRegularExpression>

using namespace dwell;
using namespace dwell::test;

namespace {

constexpr qint64 KiB = 1024;
constexpr qint64 MiB = KiB * KiB;

// A file system of its own, which only this thread and its children see.
class SmallDisk {
public:
    SmallDisk(QString folder, qint64 bytes) : m_folder{std::move(folder)}
    {
        require(QDir{}.mkpath(m_folder) && keepMountsPrivate() &&
                    ::mount("none", qPrintable(m_folder), "tmpfs", 0,
                            qPrintable("mode=777,size=" + QString::number(bytes))) == 0,
                "cannot mount");
    }
    SmallDisk(const SmallDisk&) = delete;
    ~SmallDisk() { ::umount2(qPrintable(m_folder), MNT_DETACH); }

    QString path(const QString& name) const { return m_folder + "/" + name; }
    QStringList files() const { return filesIn(m_folder); }

    // As another program might, at any moment.
    void fillUpTo(qint64 freeBytes) const
    {
        QFile filler{path("filler")};
        require(filler.open(QFile::Append | QFile::Unbuffered), "cannot make the filler");
        for (const qint64 piece : {256 * KiB, 4 * KiB}) {
            while (filler.write(QByteArray{piece, 'x'}) > 0) {
            }
        }
        require(filler.resize(filler.size() - freeBytes), "cannot cut the filler");
    }

    void makeReadOnly() const
    {
        require(::mount(nullptr, qPrintable(m_folder), nullptr, MS_REMOUNT | MS_RDONLY, nullptr) == 0,
                "cannot remount");
    }

private:
    QString m_folder;
};

#define SKIP_UNLESS_MOUNTS_WORK()                                                                            \
    do {                                                                                                     \
        if (!keepMountsPrivate())                                                                            \
            QSKIP("a small disk needs root");                                                                \
    } while (false)

// Those that not even the session could note are in the message.
void requireAllCounted(const QString& session, const Outcome& outcome, std::int64_t produced)
{
    const SnapshotPtr data = openSession(session);
    static const QRegularExpression unnoted{"([0-9,]+) later probe events? found no room, which the session"};
    const std::int64_t told = unnoted.match(outcome.errors).captured(1).remove(',').toLongLong();
    std::int64_t stored = zonesIn(*data);
    for (const TrackId track : data->tracksWith(Role::Messages))
        stored += std::ssize(eventsOf(*data, track));
    require(stored + lostIn(*data) + told == produced, QString{"%1 stored, %2 lost, of %3: %4"}
                                                           .arg(stored)
                                                           .arg(lostIn(*data))
                                                           .arg(produced)
                                                           .arg(outcome.errors));
    require(outcome.status == (data->info().state == SessionState::Complete ? 0 : 125), outcome.errors);
}

void awaitZones(const QString& session)
{
    await("stored zones", [&] { return QFile::exists(session) && zonesIn(*openSession(session)) > 0; });
}

} // namespace

class RoomTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    // Tries every size of disk from none to enough. The file that is replaced must stay until the new is
    // whole.
    void tryOnEveryDisk(const std::function<QString(const QString& target)>& write,
                        const std::function<bool(const QString& target)>& isWhole)
    {
        int failures = 0;
        for (qint64 room = 0;; room = room * 5 / 4 + 4 * KiB, ++failures) {
            const SmallDisk disk{m_folder.filePath("disk"), room + 4 * KiB};
            putBytes(disk.path("old"), "precious");
            const QString error = write(disk.path("old"));
            QCOMPARE(disk.files(), {"old"});
            if (error.isEmpty()) {
                QVERIFY(isWhole(disk.path("old")));
                break;
            }
            DWELL_CONTAINS(error, "free some space");
            DWELL_CONTAINS(error, disk.path("old"));
            QCOMPARE(bytesOf(disk.path("old")), "precious");
        }
        QVERIFY(failures > 5);
    }

    static QString complaintOf(const Outcome& outcome)
    {
        require(outcome.status == 0 || outcome.status == 2, QString{"status %1"}.arg(outcome.status));
        return outcome.status == 0 ? QString{} : outcome.errors;
    }

    QString source() const { return m_folder.filePath("source.dwell"); }
    QString trace() const { return m_folder.filePath("trace.json"); }

private slots:
    void initTestCase()
    {
        QCOMPARE(
            runDwell({"record", "-o", source(), "--no-stacks", targetProgram("faulty"), "noise=5000"}).status,
            0);
        QCOMPARE(runDwell({"export", source(), "--to", "chrome", "-o", trace()}).status, 0);
    }

    void countsWhatComesAfterTheDiskIsFull()
    {
        SKIP_UNLESS_MOUNTS_WORK();
        QCOMPARE(
            asEachUser(
                3,
                [](int, const UserFolder& folder) {
                    const SmallDisk disk{folder.path("disk"), 4 * MiB};
                    const QString session = disk.path("a.dwell");
                    QStringList command{folder.dwell(), "record", "-o", session, folder.target("faulty")};
                    for (int round = 0; round < 20; ++round)
                        command << "noise=30000" << "sleep=60";
                    const Outcome outcome = folder.run(command);
                    require(outcome.errors.contains("stopped early because the disk is nearly full"),
                            outcome.errors);
                    requireAllCounted(session, outcome, 600'000);
                    require(lostIn(*openSession(session)) > 0 && disk.files().size() == 1, outcome.errors);
                }),
            "");
    }

    // Half of these meet it while they finish the file, and half with the command still running.
    void survivesADiskThatAnotherFills()
    {
        SKIP_UNLESS_MOUNTS_WORK();
        constexpr std::array<qint64, 8> Rooms{0, 8, 40, 100, 180, 300, 500, 900};
        QCOMPARE(asEachUser(
                     2 * Rooms.size(),
                     [&](int index, const UserFolder& folder) {
                         const SmallDisk disk{folder.path("disk"), 24 * MiB};
                         const QString session = disk.path("a.dwell");
                         BackgroundProcess recorder;
                         folder.start(recorder, {folder.dwell(), "record", "-o", session,
                                                 folder.target("faulty"), "noise=1000", "wait", "noise=20000",
                                                 index % 2 == 0 ? "sleep=0" : "sleep=800", "noise=500"});
                         awaitTarget(recorder);
                         awaitZones(session);
                         disk.fillUpTo(Rooms[std::size_t(index / 2)] * KiB);
                         releaseTarget(recorder);
                         const Outcome outcome = outcomeOf(recorder);
                         requireAllCounted(session, outcome, 21'500);
                         require(zonesIn(*openSession(session)) == 21'500 || outcome.errors.contains("disk"),
                                 outcome.errors);
                     }),
                 "");
    }

    void doesNotStartOnAFullDisk()
    {
        SKIP_UNLESS_MOUNTS_WORK();
        const SmallDisk disk{m_folder.filePath("disk"), 16 * KiB};
        const Outcome outcome = runDwell({"record", "-o", disk.path("a.dwell"), "echo", "ran"});
        QCOMPARE(outcome.status, 125);
        QCOMPARE(outcome.output, "");
        DWELL_CONTAINS(outcome.errors, "the disk is full");
        QCOMPARE(disk.files(), QStringList{});
    }

    void importsMergesAndCopiesWholeOrNotAtAll()
    {
        SKIP_UNLESS_MOUNTS_WORK();
        const auto hasEveryZone = [](const QString& path) { return zonesIn(*openSession(path)) == 5000; };
        tryOnEveryDisk(
            [&](const QString& path) { return complaintOf(runDwell({"import", trace(), "-fo", path})); },
            hasEveryZone);
        tryOnEveryDisk(
            [&](const QString& path) { return complaintOf(runDwell({"merge", source(), "-fo", path})); },
            hasEveryZone);
        tryOnEveryDisk(
            [&](const QString& path) {
                return errorOf(
                    [&] { SessionReader{source().toStdString()}.saveAs(path.toStdString(), true); });
            },
            hasEveryZone);
        tryOnEveryDisk(
            [&](const QString& path) {
                return complaintOf(runDwell({"export", source(), "--to", "chrome", "-o", path}));
            },
            [&](const QString& path) { return bytesOf(path) == bytesOf(trace()); });
    }

    // The probe's memory counts as a file too, and must shrink to fit.
    void countsWhatComesAfterTheFileSizeLimit()
    {
        QCOMPARE(asEachUser(3,
                            [](int, const UserFolder& folder) {
                                QStringList steps{folder.target("faulty")};
                                for (int round = 0; round < 25; ++round)
                                    steps << "zones=20000" << "messages=600" << "sleep=50";
                                const Outcome outcome = folder.run(
                                    QStringList{"prlimit", "--fsize=16000000"} + folder.recordCommand(steps));
                                require(outcome.errors.contains("(ulimit -f) is nearly reached") ||
                                            outcome.errors.contains("faster than the recorder"),
                                        outcome.errors);
                                requireAllCounted(folder.session(), outcome, 515'000);
                                require(zonesIn(*openSession(folder.session())) > 10'000,
                                        "the probe had no memory");
                            }),
                 "");
    }

    void saysThatALimitOnFileSizesIsInTheWay()
    {
        const QTemporaryDir folder;
        const QString path = folder.filePath("out");
        for (const QStringList& arguments :
             QList<QStringList>{{"record", "-o", path, "true"},
                                {"import", trace(), "-o", path},
                                {"merge", source(), "-o", path},
                                {"export", source(), "--to", "chrome", "-o", path}}) {
            const Outcome outcome = run("prlimit", QStringList{"--fsize=200", dwellProgram()} + arguments);
            QCOMPARE(outcome.status, arguments.first() == "record" ? 125 : 2);
            DWELL_CONTAINS(outcome.errors, "ulimit -f");
            QCOMPARE(filesIn(folder.path()), QStringList{});
        }
    }

    void writesNothingToAReadOnlyFolder()
    {
        const UserFolder folder{User::Ordinary};
        QVERIFY(QDir{}.mkdir(folder.path("shelf")) && QFile::copy(source(), folder.path("a.dwell")) &&
                QFile::copy(trace(), folder.path("a.json")));
        run("chmod", {"a=rX", folder.path("shelf"), folder.path("a.dwell"), folder.path("a.json")});
        for (const QStringList& arguments :
             QList<QStringList>{{"record", "-o", "shelf/b", "echo", "ran"},
                                {"import", "a.json", "-o", "shelf/b"},
                                {"merge", "a.dwell", "-o", "shelf/b"},
                                {"export", "a.dwell", "--to", "csv", "-o", "shelf/b"}}) {
            const Outcome outcome = folder.run(QStringList{folder.dwell()} + arguments);
            QCOMPARE(outcome.status, arguments.first() == "record" ? 125 : 2);
            QCOMPARE(outcome.output, "");
            DWELL_CONTAINS(outcome.errors, "cannot write 'shelf/b': permission denied");
        }
    }

    // With its log beside it, as on a card that was taken out of a board.
    void readsAKilledRecordingFromAFullOrReadOnlyDisk()
    {
        SKIP_UNLESS_MOUNTS_WORK();
        for (const bool isReadOnly : {false, true}) {
            const SmallDisk disk{m_folder.filePath("disk"), 24 * MiB};
            const QString session = disk.path("a.dwell");
            BackgroundProcess recorder;
            recorder.start(dwellProgram(), {"record", "--no-preload", "-o", session, targetProgram("faulty"),
                                            "sleep=300", "noise=9000", "wait"});
            awaitTarget(recorder);
            await("every zone",
                  [&] { return QFile::exists(session) && zonesIn(*openSession(session)) == 9000; });
            recorder.kill();
            outcomeOf(recorder);
            isReadOnly ? disk.makeReadOnly() : disk.fillUpTo(0);
            QCOMPARE(rowWhere(reportRows(session, "zones"), "name", "noise")["count"], 9000);
            QCOMPARE(rowWhere(reportRows(session, "zones"), "name", "noise")["count"], 9000);
        }
    }

    void countsWhatAStoppedRecorderMissed()
    {
        QCOMPARE(asEachUser(3,
                            [](int, const UserFolder& folder) {
                                const Outcome outcome = folder.record(
                                    {"--buffer", "256K", folder.target("faulty"), "zones=10", "stop",
                                     "zones=100000", "work=200", "sleep=300", "continue", "zones=10"});
                                requireAllCounted(folder.session(), outcome, 100'020);
                                require(outcome.errors.contains("The recorder was stopped for") &&
                                            outcome.errors.contains("a larger --buffer helps"),
                                        outcome.errors);
                                require(hasNoteWith(*openSession(folder.session()), "was stopped"),
                                        "there is no note");
                            }),
                 "");
    }

    // No recorder is quick enough for a buffer this small.
    void countsWhatATargetWroteTooFast()
    {
        QCOMPARE(asEachUser(3,
                            [](int, const UserFolder& folder) {
                                const Outcome outcome = folder.record(
                                    {"--buffer", "64K", folder.target("faulty"), "zones=2000000"});
                                requireAllCounted(folder.session(), outcome, 2'000'000);
                                require(outcome.errors.contains(
                                            "the program wrote faster than the recorder could store"),
                                        outcome.errors);
                            }),
                 "");
    }
};

DWELL_TEST(RoomTest);
#include "RoomTest.moc"
