#include "core/base/Text.h"
#include "storage/export/TableFormats.h"
#include "tests/support/Errors.h"
#include "tests/support/TestRegistry.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTest>

#include <cmath>

using namespace dwell;
using namespace dwell::test;

class FormatsTest : public QObject {
    Q_OBJECT

    static Table oddTable()
    {
        Table table;
        table.columns = {
            {"name", "Name", Unit::None, true}, {"total_ns", "Total", Unit::Nanoseconds}, {"share", "Share"}};
        table.rows = {{{"a,\"b\"\n", std::int64_t{1'234'567}, 0.5}},
                      {{"=1+1", Cell{}, std::nan("")}},
                      {{"\x1b[2J\xff", std::int64_t{-9'007'199'254'740'993}, true}}};
        table.notes = {"One \"note\"."};
        return table;
    }

private slots:
    void readsTimesAsTyped()
    {
        for (const char* text : {"1.5ms", "1,5 ms", " 1.5MS\r\n", "1500us", "1500 µs", "1500μs", "0.0015s",
                                 "1.5e6ns", "0,0015 s"})
            QCOMPARE(parseDuration(text), 1'500'000);
        QCOMPARE(parseDuration("0"), 0);
        QCOMPARE(parseDuration("2min"), 120 * Second);
        QCOMPARE(parseDuration("86400.000000001s"), 86'400'000'000'001);
        QCOMPARE(parseSize("1.5K"), 1536);
        QCOMPARE(parseSize("2 GiB"), 2'147'483'648);
    }

    void refusesDoubtfulTimes()
    {
        DWELL_CONTAINS(errorOf([] { parseDuration("10"); }), "no unit");
        DWELL_CONTAINS(errorOf([] { parseDuration("10 parsecs"); }), "unknown unit");
        DWELL_CONTAINS(errorOf([] { parseDuration("1,500ms"); }), "decimals or thousands");
        DWELL_CONTAINS(errorOf([] { parseDuration("1e30s"); }), "too large");
        for (const char* text : {"", "ms", "-1s", "nans"})
            DWELL_CONTAINS(errorOf([text] { parseDuration(text); }), "is not a time");
    }

    void writesThreeDigitsAndAUnit()
    {
        QCOMPARE(formatDuration(0), "0 ns");
        QCOMPARE(formatDuration(29.44), "29.4 ns");
        QCOMPARE(formatDuration(999), "999 ns");
        QCOMPARE(formatDuration(999'600), "1.00 ms");
        QCOMPARE(formatDuration(12'345'678), "12.3 ms");
        QCOMPARE(formatDuration(86'400e9), "24.0 h");
        QCOMPARE(formatBytes(1536), "1.50 KiB");
        QCOMPARE(formatCount(-123'456), "-123,456");
        QCOMPARE(countOf(1, "thread"), "1 thread");
    }

    void keepsBytesApartAndHarmless()
    {
        QCOMPARE(toValidUtf8("naïve 😀\n"), "naïve 😀\n");
        QCOMPARE(toValidUtf8("\xc3(\xed\xa0\x80\xc0\xaf\xe2\x82"), R"(\xc3(\xed\xa0\x80\xc0\xaf\xe2\x82)");
        QCOMPARE(toPrintable("a\n\x1b[31m\xc2\x9b"), R"(a\n\x1b[31m\xc2\x9b)");
        const std::vector<std::string> words{"echo", "", "it's $HOME", "a=b"};
        QCOMPARE(toShellWords(words), R"(echo '' 'it'\''s $HOME' a=b)");
    }

    void writesCsv()
    {
        QCOMPARE(toCsv(oddTable()), "name,total_ns,share\r\n\"a,\"\"b\"\"\n\",1234567,0.5\r\n'=1+1,,\r\n"
                                    "\x1b[2J\\xff,-9007199254740993,true\r\n");
    }

    void writesJson()
    {
        const QJsonObject json =
            QJsonDocument::fromJson(QByteArray::fromStdString(toJson(oddTable()))).object();
        const QJsonArray rows = json["rows"].toArray();
        QCOMPARE(rows[0].toObject(),
                 (QJsonObject{{"name", "a,\"b\"\n"}, {"total_ns", 1'234'567}, {"share", 0.5}}));
        QCOMPARE(rows[1].toObject(),
                 (QJsonObject{{"name", "=1+1"}, {"total_ns", QJsonValue{}}, {"share", QJsonValue{}}}));
        QCOMPARE(rows[2]["total_ns"].toInteger(), -9'007'199'254'740'993);
        QCOMPARE(json["notes"].toArray(), QJsonArray{"One \"note\"."});
        QCOMPARE(toJson({}), "{\"rows\": [], \"notes\": []}\n");
    }

    void alignsText()
    {
        Table table;
        table.columns = {{"name", "Name", Unit::None, true}, {"total_ns", "Total", Unit::Nanoseconds}};
        table.rows = {{{"解码\n", std::int64_t{1500}}}, {{"b", Cell{}}}};
        QCOMPARE(toText(table), "Name      Total\n解码\\n  1.50 µs\nb             –\n");
    }
};

DWELL_TEST(FormatsTest);
#include "FormatsTest.moc"
