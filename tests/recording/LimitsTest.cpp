#include "core/base/FileDescriptor.h"
#include "storage/codec/ChunkCodec.h"
#include "tests/support/Errors.h"
#include "tests/support/KernelTraces.h"
#include "tests/support/PerfettoWriter.h"
#include "tests/support/Programs.h"
#include "tests/support/Sanitizers.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/TestRegistry.h"

#include <QDir>
#include <QTest>
#include <QtEndian>

#include <fstream>

using namespace dwell;
using namespace dwell::test;

namespace {

// The limit on CPU time only makes a failure of what would otherwise never end.
constexpr const char* Prelude = R"sh(
    ulimit -t 120; cd "$1"; session=$2; cap=$3; export TMPDIR=$1/out
    dwell() { (cd out; ulimit -v "$cap"; exec "$0" "$@"); }
    repeat() { cat $(yes "$2" | head -n "$1"); }
    event='app-1 [000] 1.5: tracing_mark_write: I|1|'
)sh";

void addRowsFrom(const char* name)
{
    QTest::addColumn<QString>("script");
    QTest::addColumn<QString>("expected");
    const std::string text = readFile(std::string{DWELL_SOURCE_DIR "/tests/limits/"} + name).value_or("");
    for (const QString& each : QString::fromStdString(text).split("\n== ").sliced(1)) {
        const QStringList title = each.section('\n', 0, 0).split(" -> ");
        QTest::newRow(qPrintable(title.first())) << each.section('\n', 1) << title.last();
    }
}

std::string zlibOf(const std::string& plain)
{
    return qCompress(QByteArray::fromStdString(plain)).mid(4).toStdString();
}

// A zstd frame of blocks that each repeat one byte.
std::string zstdOfZeros(int blocksOf128KiB)
{
    std::string frame{"\x28\xb5\x2f\xfd\0\x38", 6};
    for (int left = blocksOf128KiB; left > 0; --left)
        frame += std::string{left == 1 ? '\3' : '\2', '\0', '\x10', '\0'};
    return frame;
}

} // namespace

// What docs/limits.md states. Each command runs in a GiB of address space.
class LimitsTest : public QObject {
    Q_OBJECT

    Outcome shell(const QString& script, int capMiB = 1024)
    {
        QDir{m_folder.filePath("out")}.removeRecursively();
        QDir{m_folder.path()}.mkdir("out");
        return run("bash", {"-c", Prelude + script, dwellProgram(), m_folder.path(),
                            QString::fromStdString(m_session.path()),
                            IsSanitized ? "hard" : QString::number(capMiB * 1024)});
    }

    void checkRefusal(const Outcome& outcome, const QString& cause) const
    {
        DWELL_CONTAINS(outcome.errors, cause);
        DWELL_CONTAINS(outcome.errors, "; ");
        QCOMPARE(outcome.status, 2);
        QVERIFY(QDir{m_folder.filePath("out")}.isEmpty(QDir::Files | QDir::Hidden));
    }

    std::string pathOf(const QString& name) const { return m_folder.filePath(name).toStdString(); }

    QTemporaryDir m_folder;
    SessionFixture m_session;

private slots:
    void initTestCase()
    {
        m_session.addZone(m_session.addThread("main"), 0, "decode", {0, 10});
        m_session.finish(10);
        const std::string zeros = packet({{10, 1}, {33, std::string(4 << 20, '\0')}});
        std::ofstream{pathOf("zlib.packet")} << packet({{50, zlibOf(zeros)}});
        std::ofstream{pathOf("zstd.packet")} << packet({{133, zstdOfZeros(1000)}});
        std::string atrace = "app-1 [000] 1.5: 0: I|1|\n";
        for (int layer = 0; layer < 5; ++layer)
            atrace = "TRACE:\n" + zlibOf(atrace);
        std::ofstream{pathOf("nested.atrace")} << atrace;
        writeTraceDat(pathOf("sound.dat"), {100});
        QCOMPARE(shell("printf '#%65000s\\n' {1..64} | gzip > comments.gz").status, 0);
        QCOMPARE(shell("head -c 4M /dev/zero | gzip > zeros.gz").status, 0);
    }

    void refuses_data() { addRowsFrom("refused.txt"); }

    void refuses()
    {
        QFETCH(QString, script);
        QFETCH(QString, expected);
        checkRefusal(shell(script), expected);
    }

    void accepts_data() { addRowsFrom("accepted.txt"); }

    void accepts()
    {
        QFETCH(QString, script);
        QFETCH(QString, expected);
        const Outcome outcome = shell(script);
        QVERIFY2(outcome.status == 0, outcome.errors);
        QCOMPARE(outcome.output.simplified().split(' ').last(), expected);
    }

    void saysWhenMemoryRunsOut()
    {
        if (IsSanitized)
            QSKIP("a sanitizer cannot run in a limited address space");
        checkRefusal(shell("seq -f 'main;f%01000.0f 1' inf | dwell import -", 400), "not enough memory");
    }

    void leavesRoomOnTheDisk()
    {
        if (run("unshare", {"-m", "mount", "-t", "tmpfs", "none", m_folder.path()}).status != 0)
            QSKIP("a small disk needs a mount namespace");
        // Were it to fill the disk, the limit on file sizes would stop it first, with another message.
        checkRefusal(
            shell("mkdir small; yes \"$event\" | unshare -m bash -c 'mount -t tmpfs -o size=20m none small;"
                  "ulimit -f 20200; TMPDIR=small exec \"$0\" import - -o out/trace.dwell' \"$0\""),
            "no space left on device; set TMPDIR");
    }

    // A size in a header claims no memory unless the bytes that are there could make as much.
    void believesNoSizeInAHeader()
    {
        writeTraceDat(pathOf("packed.dat"), {100}, {.version = 7, .isCompressed = true});
        const std::string sound = readFile(pathOf("packed.dat")).value_or("");
        int blockCount = 0;
        for (std::size_t at = 0; (at = sound.find("\x78\x9c", at + 1)) != std::string::npos; ++blockCount) {
            std::string changed = sound;
            qToLittleEndian<quint32>(255 << 20, &changed[at - 4]);
            std::ofstream{pathOf("changed.dat")} << changed;
            DWELL_CONTAINS(shell("dwell import ../changed.dat", 300).errors, " damaged");
        }
        QVERIFY(blockCount > 2);
    }

    void cutsTextsThatWouldOverfillAChunk()
    {
        Events events;
        const std::string text = "ab" + QString(20'000, QChar{0xe9}).toStdString();
        for (Nanos time = 0; time < Nanos{ChunkSize}; ++time)
            events.append({time, time}, time == 7 ? "short" : text);
        const Events stored = decodeChunk(encodeChunk(events), 1);
        QVERIFY(stored.text(7) == "short");
        QVERIFY(stored.text(8) == text.substr(0, 24 * 1024 - 4) + "…");
    }
};

DWELL_TEST(LimitsTest);
#include "LimitsTest.moc"
