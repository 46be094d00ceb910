#include "collectors/air/AirHeader.h"
#include "tests/support/Errors.h"
#include "tests/support/Properties.h"
#include "tests/support/TestRegistry.h"

using namespace dwell;
using namespace dwell::test;

namespace {

const QByteArray Sample = R"cfg([DEFAULT]
"AirBuild: True, StreamingInterval: 3, NodeBuild: True, NodeRun: Off,
 NodeIndexSize: 10, NodeSamplingRatio: 1000"
[/DEFAULT]
[GROUP]
"Group: Plain"
"Group: Cut, NodeBuild: False, NodeRun: On, NodeSamplingRatio: 7"
[/GROUP]
[FILTER]
"Filter: IO, Item: (read, write)"
"Filter: Steps, Item: (IO_STEP_3 ... IO_STEP_6)"
[/FILTER]
[BUCKET]
"Bucket: Even, Bounds: [-20, 40), Scale: 20"
[/BUCKET]
[NODE]
"Node: A, Type: Queue, Filter: IO, Group: Plain"
"Node: B, Type: Queue, Filter: Steps, Group: Cut"
"Node: NodeRunTime, Type: Queue, Filter: IO, Group: Cut, Build: True, Run: Off, SamplingRatio: 2"
"Bucket: Even, Node: D, Type: Histogram, Filter: IO, Group: Plain"
[/NODE]
)cfg";

AirConfig parse(const QByteArray& bytes)
{
    return parseAirConfig(bytes.toStdString(), "air.cfg");
}

QByteArray changed(const char* before, const char* after)
{
    return QByteArray{Sample}.replace(before, after);
}

} // namespace

class AirConfigTest : public QObject {
    Q_OBJECT

private slots:
    void inheritsKeyByKey()
    {
        const AirConfig config = parse(Sample);
        QCOMPARE(config.periodSeconds, 3);
        QStringList settings;
        for (const AirNode& node : config.nodes)
            settings << QString::asprintf("%s %s %d %d %u", node.name.c_str(), node.group.c_str(),
                                          node.isBuilt, node.isOn, node.sampling);
        QCOMPARE(settings,
                 (QStringList{"A Plain 1 0 1000", "B Cut 0 1 7", "NodeRunTime Cut 1 0 2", "D Plain 1 0 0"}));
        QCOMPARE(config.filters[config.nodes[1].filter].items,
                 (std::vector<std::string>{"IO_STEP_3", "IO_STEP_4", "IO_STEP_5", "IO_STEP_6"}));
        QVERIFY(!parse(changed("AirBuild: True", "AirBuild: False")).nodes[2].isBuilt);
    }

    void defaultsWhatIsMissing()
    {
        const AirConfig config = parse(R"cfg([NODE] "Node: N, Type: Queue, Filter: F, Group: G" [/NODE]
            [GROUP] "Group: G" [/GROUP] [FILTER] "Filter: F, Item: (x_08 ... x_10)" [/FILTER])cfg");
        QVERIFY(config.nodes[0].isBuilt && config.nodes[0].isOn && config.nodes[0].sampling == 0);
        QVERIFY(!config.periodSeconds);
        QCOMPARE(config.filters[0].items, (std::vector<std::string>{"x_08", "x_09", "x_10"}));
    }

    void turnsBucketsIntoEdges_data()
    {
        using Edges = QList<qint64>;
        QTest::addColumn<QByteArray>("keys");
        QTest::addColumn<Edges>("edges");
        const auto row = [](const char* keys, const Edges& edges) {
            QTest::newRow(keys) << QByteArray{keys} << edges;
        };
        row("[-20, 40), Scale: 20", {-20, 0, 20, 40});
        row("(-3^2, 3^3), Scale: 3^", {-8, -2, 0, 1, 3, 9, 27});
        row("(-2^4, -2^1], Scale: 2^", {-15, -7, -3, -1});
        row("(-4^2, -1], Scale: 2^", {-15, -7, -3, -1, 0});
        row("[10^16, 10^18), Scale: 10^",
            {10'000'000'000'000'000, 100'000'000'000'000'000, 1'000'000'000'000'000'000});
    }

    void turnsBucketsIntoEdges()
    {
        QFETCH(QByteArray, keys);
        QFETCH(QList<qint64>, edges);
        const auto found = parse(changed("[-20, 40), Scale: 20", keys)).nodes[3].buckets.edges;
        QCOMPARE((QList<qint64>{found.begin(), found.end()}), edges);
    }

    void ignoresHowTheFileWasTyped_data()
    {
        QTest::addColumn<QByteArray>("bytes");
        QTest::newRow("CRLF") << changed("\n", "\r\n");
        QTest::newRow("CR") << changed("\n", "\r");
        QTest::newRow("one line") << changed("\n", " ");
        QTest::newRow("byte-order mark") << "\xef\xbb\xbf" + Sample;
        QTest::newRow("blank lines") << changed("\n", "\n \t\n\n");
        QTest::newRow("no-break spaces") << changed(" ", "\u00a0");
        QTest::newRow("wrapper") << "R\"AIR(\n" + Sample + ")AIR\"";
        QTest::newRow("title") << "Edit [node] and [GROUP], 5\" disks only; end with [/NODE].\n\n" + Sample;
        QTest::newRow("comment") << changed("[NODE]\n", "[NODE] see [GROUP] above\n");
        QTest::newRow("newer dialect")
            << changed("AirBuild", "FileWrite: On, RemainingFileCount: 2, AirBuild");
        QTest::newRow("letter case") << changed("NODE]", "node]")
                                            .replace("Type: Queue", "TYPE: qUEUE")
                                            .replace("True", "tRUE")
                                            .replace("Filter: IO, Group: Plain", "filter: io, group: PLAIN");
    }

    void ignoresHowTheFileWasTyped()
    {
        QFETCH(QByteArray, bytes);
        QCOMPARE(airHeaderOf(parse(bytes)), airHeaderOf(parse(Sample)));
    }

    void placesAndExplainsMistakes_data()
    {
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("message");
        const auto row = [](const char* before, const char* after, const char* message) {
            QTest::newRow(message) << changed(before, after) << message;
        };
        row("AirBuild: True", "AirBuild: Yes", "2:12: 'Yes' is not a boolean");
        row("Interval: 3", "Interval: 0", "2:37: '0' is not a whole number from 1");
        row("Size: 10", "Size: 1O", "3:17: '1O' is not a whole number");
        row("NodeIndexSize", "IndexSize", "3:2: unknown key 'IndexSize' in [DEFAULT]");
        row("[/DEFAULT]", "\"FileWrite: On\" [/DEFAULT]", "4:2: [DEFAULT] has a second entry");
        row("\"Group: Plain\"", "\"Group: Plain", "6:1: this quote has no partner");
        row("\"Group: Plain\"", "Group: Plain\"", "6:13: this quote has no partner");
        row("\"Group: Plain\"", "\u201cGroup: Plain\u201d", "6:1: this is a typographic quote");
        row("\"Group: Plain\"", "\"Group: Cut\"", "7:9: the group 'Cut' is declared twice");
        row("\"Group: Plain\"", R"("Group: PLAIN" "Group: plain")",
            "17:43: 'Plain' could be more than one group");
        row("[/GROUP]", "", "5:1: the section [GROUP] is not closed");
        row("[GROUP]", "", "8:1: [/GROUP] closes a section that is not open");
        row("[FILTER]", "[FILTER] [/FILTER] [FILTER]", "9:1: the section [FILTER] is empty");
        row("read, write", "read,, write", "10:26: an item is empty");
        row("read, write", "read write", "10:25: there is a space inside the item");
        row("read, write", "read, read", "10:27: the item 'read' is repeated");
        row("write)", "write", "10:20: this bracket is not closed");
        row("IO_STEP_6", "STEP_6", "11:24: the ends of a range need the same prefix");
        row("IO_STEP_6", "IO_STEP_3", "11:24: the range does not ascend");
        row("IO_STEP_6", "IO_STEP_999999999", "11:24: the filter has more than 10000 items");
        row("40)", "40]", "14:24: these brackets do not suit a linear scale");
        row("40)", "50)", "14:30: the bound 50 is not a multiple");
        row("40)", "-40)", "14:24: the lower bound is not below");
        row("40)", "10^19)", "14:30: the bound 10^19 is too large");
        row("40)", "10^18)", "14:24: this makes 50000000000000001 buckets");
        row("Scale: 20", "Scale: 2^", "14:25: the bound -20 is not a power of 2");
        row("[-20, 40), Scale: 20", "[0, 8), Scale: 2^", "14:25: the bound 0 is not a power of 2");
        row("[-20, 40), Scale: 20", "[-2, 8), Scale: 2^", "14:24: these brackets do not suit an exponential");
        row("Node: A,", "Node: A", "17:14: the value of Node runs into another key");
        row("Node: A,", "Node: ,", "17:2: Node has no value");
        row("Node: A,", "Node: \u00e9\x1b,", "17:9: the character '\\x1b' cannot be part of a name");
        row("Node: A,", "Node: A, node: B,", "17:11: the key node is repeated");
        row("A, Type: Queue,", "A,", "17:2: the entry lacks the key Type");
        row("A, Type: Queue", "A, Type: Gauge", "17:17: unknown type 'Gauge'");
        row("Steps, Group", "Stops, Group", "18:32: the filter 'Stops' is not declared");
        row("Histogram", "Count", "20:10: only a Histogram has a Bucket");
        row("Bucket: Even, Node", "Node", "20:2: the entry lacks the key Bucket");
        row("NODE]", "NODES]", "1:1: there is no [NODE] section");
    }

    void placesAndExplainsMistakes()
    {
        QFETCH(QByteArray, bytes);
        QFETCH(QString, message);
        DWELL_CONTAINS(errorOf([&] { parse(bytes); }), "air.cfg:" + message);
        DWELL_CONTAINS(errorOf([&] { parse("\xef\xbb\xbf" + bytes.replace("\n", "\r\n")); }),
                       "air.cfg:" + message);
    }

    void survivesDamage()
    {
        QVERIFY(holdsForAll(2000, [](Dice& dice) {
            const QByteArray letters = "\"[]()^,:-./ \n09";
            QByteArray bytes = Sample;
            bytes.replace(dice.below(bytes.size()), dice.below(4),
                          letters.mid(dice.below(letters.size()), dice.below(3)));
            const QString error = errorOf([&] { airHeaderOf(parse(bytes)); });
            RC_ASSERT((error.isEmpty() || error.section(':', 1, 1).toInt() <= bytes.count('\n') + 1));
        }));
    }

    void keepsNamesAsTextInTheHeader()
    {
        const QByteArray header =
            airHeaderOf(parse(changed("Node: A,", "Node: a(1)//b,").replace("Node: B", "Node: int"))).c_str();
        DWELL_CONTAINS(header, R"({"a\0501\051\057\057b", )");
        QVERIFY(!header.contains("a(1)") && !header.contains("int ="));
        DWELL_CONTAINS(header, "D = 3,");
    }
};

DWELL_TEST(AirConfigTest);
#include "AirConfigTest.moc"
