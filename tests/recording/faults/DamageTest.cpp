#include "storage/session/SessionEdits.h"
#include "storage/session/SessionReader.h"
#include "tests/recording/faults/Faults.h"

#include <random>

using namespace dwell;
using namespace dwell::test;

class DamageTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    static QByteArray stored(const QString& name)
    {
        return bytesOf(DWELL_SOURCE_DIR "/tests/sessions/" + name + ".dwell");
    }

    QString path() const { return m_folder.filePath("a.dwell"); }
    void edit(const QString& statements) const
    {
        const Outcome outcome = run("sqlite3", {path(), statements});
        require(outcome.status == 0, outcome.errors);
    }

    // Of the whole session, and of a stretch, which reads other parts of the index. None if it does not open.
    std::vector<Report> reportsOf(const QByteArray& bytes) const
    {
        putBytes(path(), bytes);
        try {
            const SnapshotPtr data = openSession(path());
            const auto [begin, end] = data->range();
            auto reports = everyReportOf(*data);
            for (const char* name : {"zones", "threads", "functions"})
                reports.emplace_back(toJson(findAnalysis(name).run(
                    data->afresh(), {.range = TimeRange{begin + (end - begin) / 3, end - (end - begin) / 50}},
                    {})));
            return reports;
        } catch (const Error&) {
            return {};
        }
    }

private slots:
    void everyReportIsTheSameOrAnError_data()
    {
        QTest::addColumn<QString>("name");
        QTest::newRow("the example") << "format-3";
        QTest::newRow("with dropped detail") << "format-3-long";
    }
    // DWELL_FLIPS asks for a longer sweep.
    void everyReportIsTheSameOrAnError()
    {
        QFETCH(QString, name);
        const int flips = std::max(qEnvironmentVariableIntValue("DWELL_FLIPS"), 400);
        const QByteArray whole = stored(name);
        const auto expected = reportsOf(whole);
        QVERIFY(!expected.empty() && std::ranges::count(expected, Report{}) == 0);

        std::mt19937 random{unsigned(whole.size())};
        int refused = 0;
        for (int trial = 0; trial < flips * 11 / 10; ++trial) {
            // The first bytes of a page are the few that say where the others are.
            qsizetype place = random() % whole.size();
            place = trial % 4 == 0 ? place - place % 1024 + place % 32 : place;
            QByteArray bytes = whole;
            if (trial >= flips)
                bytes.truncate(trial % 4 == 1 ? whole.size() - 1 - place % 1024 : place);
            else
                bytes[place] =
                    char(bytes[place] ^ (trial % 2 == 0 ? 1U << random() % 8 : 1 + random() % 255));
            const auto reports = reportsOf(bytes);
            for (std::size_t index = 0; index < reports.size(); ++index)
                QVERIFY2(
                    !reports[index] || reports[index] == expected[index],
                    qPrintable(
                        QString{"trial %1 at byte %2 changes report %3"}.arg(trial).arg(place).arg(index)));
            refused += reports != expected ? 1 : 0;
        }
        QVERIFY(refused > flips / 2);
    }

    void namesWhatIsWrong_data()
    {
        QTest::addColumn<QString>("change");
        QTest::addColumn<QString>("message");
        // Damage sets off no trigger.
        const QString unseen = "; UPDATE checksums SET is_edited = 0";
        QTest::newRow("a total") << "UPDATE lanes SET busy_ns = busy_ns + 1 WHERE id = 3" + unseen
                                 << "damaged: its table 'lanes' fails its checksum";
        QTest::newRow("a name") << "UPDATE names SET text = 'x' WHERE id = 2" + unseen << "'names' fails";
        QTest::newRow("the last row")
            << "DELETE FROM threads WHERE id = (SELECT max(id) FROM threads)" + unseen << "'threads' fails";
        QTest::newRow("no stacks") << "DELETE FROM stacks" + unseen << "'stacks' fails";
        QTest::newRow("a line") << "UPDATE frames SET line = line + 1 WHERE site = 5" + unseen
                                << "'frames' fails";
        QTest::newRow("blocks swapped")
            << "UPDATE blocks SET data = (SELECT data FROM blocks ORDER BY length(data) DESC) WHERE level = 0"
            << "in the wrong place";
        QTest::newRow("an older number") << "PRAGMA user_version = 1" << "format number";
        QTest::newRow("no checksums")
            << "DELETE FROM checksums" << "checksum of its table 'session' is missing";
        QTest::newRow("an edit") << "UPDATE session SET command = ''"
                                 << "another program has edited the session's table 'session'";
    }
    void namesWhatIsWrong()
    {
        QFETCH(QString, change);
        QFETCH(QString, message);
        putBytes(path(), stored("format-3"));
        edit(change);
        const Outcome outcome = runDwell({"report", path(), "functions"});
        QCOMPARE(outcome.status, 2);
        DWELL_CONTAINS(outcome.errors, message);
    }

    void aMissingBlockIsNotTakenForADroppedOne()
    {
        putBytes(path(), stored("format-3-long"));
        edit("DELETE FROM blocks WHERE rowid = (SELECT min(rowid) FROM blocks WHERE level = 0)");
        DWELL_CONTAINS(errorOf([&] { openSession(path()); }), "'blocks' fails its checksum");
    }

    void saysHowMuchOfACutFileIsThere()
    {
        putBytes(path(), stored("format-2").first(100'000));
        DWELL_CONTAINS(runDwell({"report", path()}).errors, "cut short, at 100,000 of 507,904 bytes");
    }

    void acceptsWhatLeavesItsTablesAlone()
    {
        const auto expected = reportsOf(stored("format-3"));
        edit("CREATE TABLE mine AS SELECT * FROM threads; CREATE INDEX by_name ON functions (name); ANALYZE; "
             "PRAGMA page_size = 8192; VACUUM");
        QVERIFY(reportsOf(bytesOf(path())) == expected);
    }

    void acceptsAnEditAsItsMessageSays()
    {
        putBytes(path(), stored("format-3"));
        edit("UPDATE facts SET value = 'secret' WHERE name = 'hostname'");
        edit(errorOf([&] { openSession(path()); }).section("with: ", 1));
        SessionInfo info = openSession(path())->info();
        QCOMPARE(info.facts["hostname"], "secret");
        info.facts["hostname"] = "other";
        saveEdits(path().toStdString(), info);
        QCOMPARE(openSession(path())->info().facts.at("hostname"), "other");
        QVERIFY(hasNoteWith(*openSession(path()), "edited the table 'facts'"));
    }

    void editsAndCopiesEveryFormat()
    {
        for (const char* name : {"format-1", "format-2", "format-3"}) {
            putBytes(path(), stored(name));
            SessionInfo info = openSession(path())->info();
            info.facts["mine"] = "kept";
            info.deadlines[NameId{1}] = {Millisecond};
            saveEdits(path().toStdString(), info);
            const QString copy = m_folder.filePath("copy.dwell");
            SessionReader{path().toStdString()}.saveAs(copy.toStdString(), true);
            QVERIFY(openSession(copy)->info() == info);
        }
    }
};

DWELL_TEST(DamageTest);
#include "DamageTest.moc"
