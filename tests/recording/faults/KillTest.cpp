#include "core/base/FileDescriptor.h"
#include "tests/recording/faults/Faults.h"
#include "tests/targets/tally.h"

#include <csignal>
#include <random>

using namespace dwell;
using namespace dwell::test;

namespace {

constexpr Nanos MostLost = 500 * Millisecond;
constexpr int Workers = 10;

// The count that one run of `faulty tick` keeps for itself.
class Ticks {
public:
    explicit Ticks(const QString& path) : m_file{path}
    {
        m_file.remove();
        require(m_file.open(QFile::ReadWrite) && m_file.resize(sizeof(Tally)) &&
                    m_file.setPermissions(QFile::Permissions{0x666}),
                "cannot make " + path);
        m_tally = reinterpret_cast<Tally*>(m_file.map(0, sizeof(Tally)));
    }
    Ticks(const Ticks&) = delete;
    ~Ticks() { stop(); }

    QString step() const { return "tick=" + m_file.fileName(); }
    void stop() { m_tally->isToStop = 1; }
    int pid() const { return int(m_tally->pid); }
    std::int64_t count() const { return __atomic_load_n(&m_tally->count, __ATOMIC_ACQUIRE); }

    void awaitMore() const
    {
        await("the target to go on", [this, before = count()] { return count() > before + 1; });
    }

    // The end of the first tick that has at least this number and ended after that time.
    Nanos firstEnd(std::int64_t number, Nanos after) const
    {
        for (; number < count(); ++number) {
            if (m_tally->ends[number] > after)
                return m_tally->ends[number];
        }
        return Forever;
    }

    // The numbers of the stored ticks, which must follow each other and agree with the target's own times.
    IndexRange storedIn(const Snapshot& data) const
    {
        IndexRange stored;
        for (const TrackId track : data.tracksWith(Role::Zones)) {
            for (const Event& zone : eventsOf(data, track)) {
                stored.first = stored.size() == 0 ? stored.last = zone.value : stored.first;
                require(zone.value == stored.last++, "a tick is missing");
                require(zone.value >= count() || zone.end < m_tally->ends[zone.value] + Millisecond,
                        "a tick has the wrong time");
            }
        }
        return stored;
    }

private:
    QFile m_file;
    Tally* m_tally;
};

// How long its threads have waited for a CPU, in which they could store nothing.
Nanos starvationOf(qint64 pid)
{
    const QDir tasks{QString{"/proc/%1/task"}.arg(pid)};
    Nanos waited = 0;
    for (const QString& task : tasks.entryList(QDir::Dirs | QDir::NoDotAndDotDot))
        waited += bytesOf(tasks.filePath(task + "/schedstat")).split(' ').value(1).toLongLong();
    return waited;
}

// A quarter fall into the start, and a quarter into the finishing of the file.
struct Moment {
    explicit Moment(int seed)
    {
        std::mt19937_64 random{std::uint64_t(seed)};
        const auto below = [&](Nanos bound) { return Nanos(random() % std::uint64_t(bound)); };
        const auto kind = random() % 4;
        const Nanos brief = below(Millisecond << below(7));
        running = kind == 0 ? brief : below(1200 * Millisecond);
        if (kind == 1)
            finishing = brief;
    }

    // `end` asks the recording to end.
    void wait(const std::function<void()>& end) const
    {
        std::this_thread::sleep_for(std::chrono::nanoseconds{running});
        if (finishing) {
            end();
            std::this_thread::sleep_for(std::chrono::nanoseconds{*finishing});
        }
    }

    Nanos running = 0;
    std::optional<Nanos> finishing;
};

// One user's target and session, for one kill after another.
class Stage {
public:
    Stage(const UserFolder& folder, bool isAttached) : m_folder{folder}, m_isAttached{isAttached}
    {
        restart();
    }
    Stage(const Stage&) = delete;

    struct Loss {
        Nanos time = 0;
        Nanos starved = 0;
    };

    // An attached target stays the same, so each recording also shows that it can be recorded again.
    Loss killRecorder(const Moment& moment)
    {
        if (!m_isAttached)
            restart();
        BackgroundProcess recorder;
        startRecorder(recorder);
        const Nanos started = monotonicNow();
        Nanos ended = Forever;
        moment.wait([&] {
            ended = monotonicNow();
            m_isAttached ? recorder.terminate() : m_ticks->stop();
        });
        const Nanos starved = starvationOf(recorder.processId());
        ended = std::min(ended, monotonicNow());
        recorder.kill();
        const Outcome outcome = outcomeOf(recorder);
        require(outcome.status == 0 || outcome.status == 128 + SIGKILL || outcome.status == 128 + SIGTERM,
                outcome.errors);
        if (m_isAttached || (m_ticks->count() > 0 && !moment.finishing))
            m_ticks->awaitMore();

        IndexRange stored;
        if (QFile::exists(m_folder.session())) {
            const SnapshotPtr data = openSession(m_folder.session());
            stored = m_ticks->storedIn(*data);
            require(m_isAttached || stored.first == 0, "the first ticks are missing");
            require(moment.finishing || data->info().state == SessionState::Interrupted, "it is not marked");
            require(std::ranges::count(everyReportOf(*data), Report{}) == 0, "a report fails");
        }
        return {std::max<Nanos>(ended - m_ticks->firstEnd(stored.last, started), 0), starved};
    }

    void killTarget(const Moment& moment)
    {
        restart();
        BackgroundProcess recorder;
        startRecorder(recorder);
        await("the start",
              [&] { return m_isAttached ? QFile::exists(m_folder.session()) : m_ticks->pid() != 0; });
        std::this_thread::sleep_for(std::chrono::nanoseconds{moment.running / 2});
        ::kill(m_ticks->pid(), SIGKILL);
        const Outcome outcome = outcomeOf(recorder);
        require(outcome.status == (m_isAttached ? 0 : 128 + SIGKILL), outcome.errors);
        requireEveryTick();
    }

    // `meanwhile` gets the session while it grows.
    void recordWhole(const std::function<void(const QString&)>& meanwhile)
    {
        if (!m_isAttached)
            restart();
        BackgroundProcess recorder;
        startRecorder(recorder);
        await("a stored tick", [&] {
            return QFile::exists(m_folder.session()) && zonesIn(*openSession(m_folder.session())) > 0;
        });
        meanwhile(m_folder.session());
        m_ticks->stop();
        const Outcome outcome = outcomeOf(recorder);
        require(outcome.status == 0, outcome.errors);
        requireEveryTick();
        require(filesIn(m_folder.path("")) == QStringList{"session.dwell", "tally"},
                "there is litter: " + filesIn(m_folder.path("")).join(' '));
    }

private:
    void restart()
    {
        m_ticks.emplace(m_folder.path("tally"));
        if (m_isAttached) {
            m_folder.start(m_target.emplace(), {m_folder.target("faulty"), m_ticks->step()});
            m_ticks->awaitMore();
        }
    }

    // What the last one left beside the session stays.
    void startRecorder(QProcess& recorder)
    {
        QFile::remove(m_folder.session());
        m_folder.start(recorder, m_folder.recordCommand(
                                     m_isAttached ? QStringList{"--pid", QString::number(m_ticks->pid())}
                                                  : QStringList{m_folder.target("faulty"), m_ticks->step()}));
    }

    // The target counts a tick just after its end.
    void requireEveryTick()
    {
        const SnapshotPtr data = openSession(m_folder.session());
        const IndexRange stored = m_ticks->storedIn(*data);
        require(data->info().state == SessionState::Complete, "the session is not complete");
        require(m_isAttached || stored.first == 0, "the first ticks are missing");
        require((m_isAttached && stored.size() == 0) || stored.last == m_ticks->count() ||
                    stored.last == m_ticks->count() + 1,
                QString{"%1 of %2 ticks are there"}.arg(stored.last).arg(m_ticks->count()));
    }

    const UserFolder& m_folder;
    bool m_isAttached;
    std::optional<BackgroundProcess> m_target;
    std::optional<Ticks> m_ticks;
};

} // namespace

class KillTest : public QObject {
    Q_OBJECT

private slots:
    // No recorder stores anything while it is kept from the CPU, so that time is not held against it. A stall
    // that the kernel does not show, of the disk or the hypervisor, passes when the moment is tried again; a
    // recorder that commits too seldom fails every time.
    void aKilledRecorderLosesHalfASecondAtMost()
    {
        constexpr int Moments = 200;
        constexpr int MostTries = 5;
        std::array<Nanos, Moments> losses{};
        QCOMPARE(asEachUser(Workers,
                            [&](int worker, const UserFolder& folder) {
                                Stage stage{folder, worker % 2 == 0};
                                for (int seed = worker; seed < Moments; seed += Workers) {
                                    Stage::Loss loss = stage.killRecorder(Moment{seed});
                                    losses[std::size_t(seed)] = loss.time;
                                    for (int tries = 1; loss.time > MostLost + loss.starved; ++tries) {
                                        require(tries < MostTries,
                                                QString{"moment %1 lost %2 ms"}.arg(seed).arg(loss.time /
                                                                                              Millisecond));
                                        loss = stage.killRecorder(Moment{seed});
                                    }
                                }
                                stage.recordWhole([](const QString&) {});
                            }),
                 "");
        std::ranges::sort(losses);
        qInfo("lost: %d ms at the median, %d at p95, %d at most", int(losses[Moments / 2] / Millisecond),
              int(losses[Moments * 95 / 100] / Millisecond), int(losses.back() / Millisecond));
    }

    void aKilledTargetLosesNothing()
    {
        QCOMPARE(asEachUser(Workers,
                            [&](int worker, const UserFolder& folder) {
                                Stage stage{folder, worker % 2 == 0};
                                for (int seed = worker; seed < 50; seed += Workers)
                                    stage.killTarget(Moment{seed});
                            }),
                 "");
    }

    void aKilledWindowLosesNothing()
    {
        if (!QFile::exists(dwellProgram() + "-gui"))
            QSKIP("the window is not built");
        QCOMPARE(asEachUser(3,
                            [&](int worker, const UserFolder& folder) {
                                const QTemporaryDir home;
                                Stage{folder, worker == 1}.recordWhole([&](const QString& session) {
                                    for (int seed = worker; seed < 18; seed += 3) {
                                        BackgroundProcess window;
                                        window.start("env", {"-i", "HOME=" + home.path(),
                                                             "QT_QPA_PLATFORM=offscreen", dwellProgram(),
                                                             "open", session});
                                        Moment{seed}.wait([] {});
                                        window.kill();
                                        const Outcome outcome = outcomeOf(window);
                                        require(outcome.status == 128 + SIGKILL, outcome.errors);
                                    }
                                });
                            }),
                 "");
    }
};

DWELL_TEST(KillTest);
#include "KillTest.moc"
