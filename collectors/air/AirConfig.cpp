#include "collectors/air/AirConfig.h"

#include "collectors/air/AirBuckets.h"
#include "collectors/air/AirSyntax.h"
#include "collectors/probe/src/layout.h"
#include "core/base/Error.h"
#include "core/base/Text.h"
#include "core/base/Units.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

namespace dwell {
namespace {

using namespace airconfig;

// A C++11 compiler compares names by recursion, to a depth of 512.
constexpr std::size_t LongestName = 200;
constexpr std::size_t MostItems = 10'000;
constexpr std::size_t MostItemsInAll = 200'000;
constexpr std::size_t LargestFile = std::size_t{4} << 20;
constexpr std::size_t MostStages = 500;
constexpr std::int64_t LargestSetting = 1'000'000'000;
constexpr std::int64_t LongestPeriod = 86'400;

std::string_view checkedName(std::string_view name)
{
    if (name.size() > LongestName)
        throw Mistake{name, fmt::format("the name is longer than {} bytes", LongestName), "shorten it"};
    const auto stray = std::ranges::find_if(name, [](unsigned char letter) {
        return letter < 0x80 && std::isalnum(letter) == 0 &&
               std::string_view{"_.-/ ()[]"}.find(char(letter)) == std::string_view::npos;
    });
    if (stray != name.end())
        throw Mistake{{stray, name.end()},
                      fmt::format("the character '{}' cannot be part of a name", *stray),
                      "use letters, digits and _ . - /"};
    return name;
}

bool readBoolean(std::string_view text)
{
    const std::string word = toLower(text);
    if (word != "true" && word != "on" && word != "false" && word != "off")
        throw Mistake{text, fmt::format("'{}' is not a boolean", text), "write True, False, On or Off"};
    return word == "true" || word == "on";
}

std::uint32_t readType(std::string_view text)
{
    const std::map<std::string, std::uint32_t> types{{"performance", DWELL_TYPE_THROUGHPUT},
                                                     {"latency", DWELL_TYPE_LATENCY},
                                                     {"queue", DWELL_TYPE_QUEUE},
                                                     {"utilization", DWELL_TYPE_USAGE},
                                                     {"count", DWELL_TYPE_COUNT},
                                                     {"histogram", DWELL_TYPE_HISTOGRAM}};
    const auto found = types.find(toLower(text));
    if (found == types.end())
        throw Mistake{text, fmt::format("unknown type '{}'", text),
                      "use Performance, Latency, Queue, Utilization, Count or Histogram"};
    return found->second;
}

std::string_view checkedItem(std::string_view item)
{
    if (item.empty())
        throw Mistake{item, "an item is empty", "name it, or remove the comma"};
    if (const std::size_t space = item.find_first_of(" \t\r\n"); space != item.npos)
        throw Mistake{item.substr(space), fmt::format("there is a space inside the item '{}'", item),
                      "put commas between items"};
    return checkedName(item);
}

// One name, or those of a range such as P_3 ... P_6.
std::vector<std::string> expandItem(std::string_view text)
{
    const std::size_t dots = text.find("...");
    if (dots == text.npos)
        return {std::string{checkedItem(text)}};
    const std::string_view first = checkedItem(trim(text.substr(0, dots)));
    const std::string_view last = checkedItem(trim(text.substr(dots + 3)));
    const auto prefixOf = [](std::string_view item) {
        return item.substr(0, item.find_last_not_of("0123456789") + 1);
    };
    const std::string_view prefix = prefixOf(first);
    if (toLower(prefix) != toLower(prefixOf(last)) || prefix == first || prefixOf(last) == last ||
        prefix.ends_with("_-"))
        throw Mistake{text, "the ends of a range need the same prefix and a number each",
                      "write it like (STEP_1 ... STEP_4)"};
    const std::string_view digits = first.substr(prefix.size());
    const std::int64_t from = readNumber(digits, 0, LargestSetting);
    const std::int64_t to = readNumber(last.substr(prefix.size()), 0, LargestSetting);
    if (from >= to)
        throw Mistake{text, "the range does not ascend", "put the smaller number first"};
    std::vector<std::string> items;
    for (std::int64_t number = from; number <= to && items.size() <= MostItems; ++number)
        items.push_back(fmt::format("{}{:0{}}", prefix, number, digits.size()));
    return items;
}

std::vector<std::string> readItems(std::string_view list)
{
    if (!list.starts_with('(') || !list.ends_with(')'))
        throw Mistake{list, "the items are not in round brackets", "write them like (read, write)"};
    std::vector<std::string> items;
    std::set<std::string> seen;
    for (const std::string_view part : splitList(list.substr(1, list.size() - 2))) {
        for (std::string& item : expandItem(part)) {
            if (!seen.insert(item).second)
                throw Mistake{part, fmt::format("the item '{}' is repeated", item), "keep one of them"};
            items.push_back(std::move(item));
        }
        if (items.size() > MostItems)
            throw Mistake{part, fmt::format("the filter has more than {} items", MostItems),
                          "tell them apart by index instead"};
    }
    return items;
}

// What nodes inherit, key by key.
struct Settings {
    bool isBuilt = true;
    bool isOn = true;
    std::uint32_t sampling = 0;

    Settings overriddenBy(const Entry& entry, const std::string& prefix) const
    {
        Settings result = *this;
        if (const auto value = entry.find(prefix + "Build"))
            result.isBuilt = readBoolean(*value);
        if (const auto value = entry.find(prefix + "Run"))
            result.isOn = readBoolean(*value);
        if (const auto value = entry.find(prefix + "SamplingRatio"))
            result.sampling = std::uint32_t(readNumber(*value, 1, LargestSetting));
        // Every index has a row, so this is only checked.
        if (const auto value = entry.find(prefix + "IndexSize"))
            readNumber(*value, 1, LargestSetting);
        return result;
    }
};

template <typename Value>
class Declarations {
public:
    explicit Declarations(std::string_view kind) : m_kind{kind} {}

    void add(std::string_view name, Value value)
    {
        if (!m_values.emplace(checkedName(name), std::move(value)).second)
            throw Mistake{name, fmt::format("the {} '{}' is declared twice", m_kind, name),
                          "rename one of them"};
        if (m_values.size() > DWELL_NODE_COUNT)
            throw Mistake{name, fmt::format("there are more than {} {}s", int{DWELL_NODE_COUNT}, m_kind),
                          "tell some apart by item or index instead"};
    }

    // Letter case matters only where it tells two apart.
    const std::pair<const std::string_view, Value>& at(std::string_view name) const
    {
        if (const auto exact = m_values.find(name); exact != m_values.end())
            return *exact;
        const auto isAlike = [lower = toLower(name)](const auto& each) {
            return toLower(each.first) == lower;
        };
        const auto count = std::ranges::count_if(m_values, isAlike);
        if (count == 0)
            throw Mistake{name, fmt::format("the {} '{}' is not declared", m_kind, name),
                          fmt::format("declare it in the {} section, or correct the name", m_kind)};
        if (count > 1)
            throw Mistake{name, fmt::format("'{}' could be more than one {}", name, m_kind),
                          "use the letter case of its declaration"};
        return *std::ranges::find_if(m_values, isAlike);
    }

private:
    std::string_view m_kind;
    std::map<std::string_view, Value> m_values;
};

class ConfigReader {
public:
    AirConfig read(std::string_view bytes)
    {
        const std::vector<Entry> entries = readEntries(bytes);
        for (const auto& [section, add] : {std::pair{Section::Default, &ConfigReader::addDefaults},
                                           {Section::Group, &ConfigReader::addGroup},
                                           {Section::Filter, &ConfigReader::addFilter},
                                           {Section::Bucket, &ConfigReader::addBucket},
                                           {Section::Node, &ConfigReader::addNode}}) {
            for (const Entry& entry : entries) {
                if (entry.section == section)
                    (this->*add)(entry);
            }
        }
        if (m_config.nodes.empty())
            throw Mistake{bytes, "there is no [NODE] section",
                          "declare the nodes in double quotes between [NODE] and [/NODE]"};
        return std::move(m_config);
    }

private:
    void addDefaults(const Entry& entry)
    {
        if (m_defaults)
            throw Mistake{trim(entry.text), "[DEFAULT] has a second entry", "join the two"};
        entry.allowOnly({"AirBuild", "StreamingInterval", "FileWrite", "RemainingFileCount", "NodeBuild",
                         "NodeRun", "NodeIndexSize", "NodeSamplingRatio"});
        m_defaults = Settings{}.overriddenBy(entry, "Node");
        if (const auto value = entry.find("AirBuild"))
            m_config.isBuilt = readBoolean(*value);
        if (const auto value = entry.find("StreamingInterval"))
            m_config.periodSeconds = std::uint32_t(readNumber(*value, 1, LongestPeriod));
        // A program writes no files, so these two are only checked.
        if (const auto value = entry.find("FileWrite"))
            readBoolean(*value);
        if (const auto value = entry.find("RemainingFileCount"))
            readNumber(*value, 1, LargestSetting);
    }

    void addGroup(const Entry& entry)
    {
        entry.allowOnly({"Group", "NodeBuild", "NodeRun", "NodeIndexSize", "NodeSamplingRatio"});
        m_groups.add(entry.require("Group"), m_defaults.value_or(Settings{}).overriddenBy(entry, "Node"));
    }

    void addFilter(const Entry& entry)
    {
        entry.allowOnly({"Filter", "Item"});
        const std::string_view name = entry.require("Filter");
        m_filters.add(name, m_config.filters.size());
        m_config.filters.push_back({std::string{name}, readItems(entry.require("Item"))});
        m_itemCount += m_config.filters.back().items.size();
        if (m_itemCount > MostItemsInAll)
            throw Mistake{name, fmt::format("the filters have more than {} items in all", MostItemsInAll),
                          "tell them apart by index instead"};
    }

    void addBucket(const Entry& entry)
    {
        entry.allowOnly({"Bucket", "Bounds", "Scale"});
        m_buckets.add(entry.require("Bucket"), readBuckets(entry.require("Bounds"), entry.require("Scale")));
    }

    void addNode(const Entry& entry)
    {
        entry.allowOnly(
            {"Node", "Type", "Filter", "Group", "Bucket", "Build", "Run", "IndexSize", "SamplingRatio"});
        const std::string_view name = entry.require("Node");
        m_nodes.add(name, true);
        const std::uint32_t type = readType(entry.require("Type"));
        const std::size_t filter = m_filters.at(entry.require("Filter")).second;
        if (type == DWELL_TYPE_LATENCY && m_config.filters[filter].items.size() > MostStages)
            throw Mistake{entry.require("Filter"),
                          fmt::format("a latency has more than {} stages", MostStages),
                          "use a shorter filter"};
        if (const auto bucket = entry.find("Bucket"); bucket && type != DWELL_TYPE_HISTOGRAM)
            throw Mistake{*bucket, "only a Histogram has a Bucket", "remove the key, or change the type"};
        const auto& [group, inherited] = m_groups.at(entry.require("Group"));
        const Settings settings = inherited.overriddenBy(entry, "");
        AirNode node{.name = std::string{name},
                     .group = std::string{group},
                     .type = type,
                     .filter = filter,
                     .isBuilt = m_config.isBuilt && settings.isBuilt,
                     .isOn = settings.isOn,
                     .sampling = type == DWELL_TYPE_QUEUE ? settings.sampling : 0};
        if (type == DWELL_TYPE_HISTOGRAM)
            node.buckets = m_buckets.at(entry.require("Bucket")).second;
        m_config.nodes.push_back(std::move(node));
    }

    AirConfig m_config;
    std::size_t m_itemCount = 0;
    std::optional<Settings> m_defaults;
    Declarations<Settings> m_groups{"group"};
    Declarations<std::size_t> m_filters{"filter"};
    Declarations<AirBuckets> m_buckets{"bucket"};
    Declarations<bool> m_nodes{"node"};
};

// "LINE:COLUMN" of what follows this text, in characters and from 1.
std::string positionAfter(std::string_view before)
{
    std::size_t line = 1;
    std::size_t column = 1;
    for (std::size_t offset = 0; offset < before.size(); ++offset) {
        const char letter = before[offset];
        if (letter == '\n' || (letter == '\r' && !before.substr(offset).starts_with("\r\n"))) {
            ++line;
            column = 1;
        } else if ((letter & 0xc0) != 0x80) {
            ++column;
        }
    }
    return fmt::format("{}:{}", line, column);
}

} // namespace

AirConfig parseAirConfig(std::string_view bytes, const std::string& fileName)
{
    if (constexpr std::string_view ByteOrderMark = "\ufeff"; bytes.starts_with(ByteOrderMark))
        bytes.remove_prefix(ByteOrderMark.size());
    try {
        return ConfigReader{}.read(bytes);
    } catch (const Mistake& mistake) {
        throw Error{toPrintable(fmt::format(
                        "{}:{}: {}", fileName,
                        positionAfter(bytes.substr(0, std::size_t(mistake.place.data() - bytes.data()))),
                        mistake.cause)),
                    mistake.remedy};
    }
}

std::string readAirFile(const std::string& path)
{
    std::ifstream file{path, std::ios::binary};
    std::string bytes(LargestFile + 1, '\0');
    if (!file || file.read(bytes.data(), std::ssize(bytes)).bad())
        throw Error{fmt::format("cannot read '{}': {}", toPrintable(path), describeErrno(errno)),
                    "give the path of an AIR configuration"};
    if (!file.eof())
        throw Error{fmt::format("'{}' has more than {}", toPrintable(path), formatBytes(LargestFile)),
                    "give the path of an AIR configuration"};
    bytes.resize(std::size_t(file.gcount()));
    return bytes;
}

AirConfig readAirConfig(const std::string& path)
{
    return parseAirConfig(readAirFile(path), path);
}

} // namespace dwell
