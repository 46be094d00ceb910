#include "core/lanes/LaneQueries.h"
#include "core/model/PlotUnits.h"
#include "tests/support/Recordings.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Users.h"

#include <QTest>

using namespace dwell;
using namespace dwell::test;

namespace {

// A recording of one of the modes of targets/traced.cpp.
struct Traced {
    explicit Traced(const QString& mode)
    {
        const Outcome outcome = folder.record({"--", folder.target("traced"), mode});
        if (outcome.status != 0)
            throw std::runtime_error{outcome.errors.toStdString()};
        data = openSession(folder.session());
    }

    QJsonObject row(const QString& table, const QString& name) const
    {
        return rowWhere(reportRows(folder.session(), table), "name", name);
    }
    QJsonValue lost() const { return reportRows(folder.session(), "summary").first()["lost_events"]; }

    // "depth name value text" for each finished zone, sorted.
    QStringList zones() const
    {
        QStringList lines;
        for (const TrackId track : data->tracksWith(Role::Zones)) {
            for (const LaneId lane : data->lanesOf(track)) {
                for (std::int64_t index = 0; index < data->lane(lane).total.count; ++index) {
                    const Event zone = eventAt(*data, lane, index);
                    const std::string value = zone.value == NoValue ? "" : " " + std::to_string(zone.value);
                    lines << QString::fromStdString(std::to_string(data->lane(lane).depth) + " " +
                                                    data->name(zone.name) + value + " " +
                                                    textAt(*data, lane, index))
                                 .trimmed();
                }
            }
        }
        lines.sort();
        return lines;
    }

    const Track& plot(std::string_view name) const
    {
        return *std::ranges::find(data->catalog().tracks, data->findName(name).value(), &Track::name);
    }

    UserFolder folder{User::Ordinary};
    SnapshotPtr data;
};

} // namespace

class TracyTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { DWELL_SKIP_UNLESS_AVAILABLE(User::Ordinary); }

    void annotatesZones()
    {
        const Traced traced{"annotate"};
        const QString longText = QString{60'000, 'x'} + "end";
        QCOMPARE(traced.zones(), (QStringList{"0 outer 7 from inside", "0 unnamed", "0 unnamed", "1 bound",
                                              "1 inner 42 first\nsecond 2", "1 long " + longText, "1 made",
                                              "1 name 2", "2 passing"}));
        const QJsonArray messages = reportRows(traced.folder.session(), "messages");
        QCOMPARE(messages.size(), 3);
        QCOMPARE(messages.at(0)["text"], longText);
        QCOMPARE(messages.at(1)["text"], "sized");
        QCOMPARE(messages.at(2)["text"], "literal");
        QCOMPARE(messages.at(2)["thread"], "a name longer than the kernel keeps");
    }

    void ignoresEndsThatMatchNothing()
    {
        const Traced traced{"careless"};
        QCOMPARE(traced.zones(), (QStringList{"0 elsewhere", "0 next", "0 outer", "0 unnamed",
                                              "1 inside elsewhere", "1 unnamed"}));
        QCOMPARE(traced.row("zones", "forgotten")["unfinished"], 1);
    }

    void outlastsForgottenEndsWithNoZoneAroundThem()
    {
        const Traced traced{"forget"};
        QCOMPARE(traced.row("zones", "forgotten")["unfinished"], 2000);
        QCOMPARE(traced.row("zones", "unnamed")["count"], 2001);
        QCOMPARE(traced.lost(), 0);
        QCOMPARE(Traced{"recurse"}.row("zones", "recursive")["count"], 200);
    }

    void keepsRoomForLiteralNames()
    {
        const Traced traced{"names"};
        QCOMPARE(traced.row("zones", "late literal")["count"], 1);
        QVERIFY(traced.zones().contains("0 renamed " + QString{"4999"}.rightJustified(1000, '0')));
    }

    void recordsFramesAndPlots()
    {
        const Traced traced{"mark"};
        QCOMPARE(traced.row("frames", "frame")["count"], 3);
        QCOMPARE(traced.row("frames", "audio")["count"], 3);
        QCOMPARE(traced.row("frames", "job")["count"], 4);
        QCOMPARE(traced.row("plots", "level")["mean"], 1.5);
        QCOMPARE(unitOf(traced.data->catalog(), traced.plot("level")), Unit::Percent);
    }

    void plotsEachPoolsBytes()
    {
        const Traced traced{"allocate"};
        const auto figuresOf = [&](const char* name) {
            const QJsonObject row = traced.row("plots", name);
            return QJsonArray{row["count"], row["min"], row["max"], row["last"]};
        };
        QCOMPARE(figuresOf("memory in use"), (QJsonArray{2, 0, 1234, 0}));
        QCOMPARE(figuresOf("memory: arena"), (QJsonArray{3, 0, 30, 0}));
        QCOMPARE(figuresOf("memory: relay"), (QJsonArray{4001, 0, 100, 100}));
        QCOMPARE(unitOf(traced.data->catalog(), traced.plot("memory in use")), Unit::Bytes);
    }

    void recordsWaitsAndHolds()
    {
        const Traced traced{"lock"};
        QStringList rows;
        for (const QJsonValue row : reportRows(traced.folder.session(), "requests")) {
            QCOMPARE(row["unmatched"], 0);
            rows << QString{"%1/%2 %3"}
                        .arg(row["name"].toString(), row["step"].toString())
                        .arg(row["count"].toInt());
        }
        rows.sort();
        QCOMPARE(rows, (QStringList{"plain/ 1", "plain/hold 1", "plain/wait 1", "recursive/ 1",
                                    "recursive/hold 1", "recursive/wait 1", "std::mutex global/ 2000",
                                    "std::mutex global/hold 2000", "std::mutex global/wait 2000", "table/ 3",
                                    "table/hold 1", "table/shared hold 2", "table/shared wait 2"}));
    }
};

DWELL_TEST(TracyTest);
#include "TracyTest.moc"
