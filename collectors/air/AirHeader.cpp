#include "collectors/air/AirHeader.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace dwell {
namespace {

bool isWordLetter(unsigned char letter)
{
    return letter < 0x80 && (std::isalnum(letter) != 0 || letter == '_');
}

bool isWord(std::string_view text)
{
    return std::ranges::all_of(text, isWordLetter);
}

std::string literalOf(std::string_view text)
{
    std::string literal = "\"";
    for (const unsigned char letter : text)
        literal += isWordLetter(letter) ? std::string(1, char(letter)) : fmt::format("\\{:03o}", letter);
    return literal + '"';
}

bool canNameEnumerator(const std::string& name)
{
    constexpr std::string_view Keywords =
        " auto bool break case char class const continue default delete do double else enum extern false "
        "float "
        "for goto if inline int long new register restrict return short signed sizeof static struct switch "
        "this true try typedef union unsigned void volatile while ";
    return isWord(name) && std::isdigit(name.front()) == 0 &&
           Keywords.find(' ' + name + ' ') == Keywords.npos;
}

std::string tablesOf(const AirConfig& config)
{
    std::string items;
    std::vector<std::size_t> firstItems{0};
    for (const AirFilter& filter : config.filters) {
        firstItems.push_back(firstItems.back() + filter.items.size());
        for (const std::string& item : filter.items)
            items += fmt::format(" \\\n    {},", literalOf(item));
    }

    std::string nodes;
    std::string edges;
    std::size_t edgeCount = 0;
    std::size_t siteCount = 0;
    for (const AirNode& node : config.nodes) {
        const std::size_t itemCount = config.filters[node.filter].items.size();
        nodes += fmt::format(" \\\n    {{{}, {}, {}, {:d}, {:d}, {}, {}, {}, {}, {}, {}, {}}},",
                             literalOf(node.name), literalOf(node.group), node.type, node.isBuilt, node.isOn,
                             node.sampling, node.buckets.base, edgeCount, node.buckets.edges.size(),
                             firstItems[node.filter], itemCount, siteCount);
        if (!node.buckets.edges.empty())
            edges += fmt::format(" \\\n    {},", fmt::join(node.buckets.edges, ", "));
        edgeCount += node.buckets.edges.size();
        siteCount += itemCount;
    }

    std::vector<std::size_t> order(config.nodes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t node) -> auto& { return config.nodes[node].name; });
    return fmt::format("#define DWELL_AIR_BUILD_ {:d}\n#define DWELL_AIR_PERIOD_MS_ {}\n"
                       "#define DWELL_AIR_NODE_COUNT_ {}U\n#define DWELL_AIR_SITE_COUNT_ {}U\n"
                       "#define DWELL_AIR_NODES_{}\n#define DWELL_AIR_NODES_BY_NAME_ {}\n"
                       "#define DWELL_AIR_ITEMS_{}\n#define DWELL_AIR_EDGES_{} 0\n",
                       config.isBuilt, config.periodSeconds.value_or(0) * 1000, config.nodes.size(),
                       siteCount, nodes, fmt::join(order, ", "), items, edges);
}

// A name that C cannot spell has no enumerator. Nor has an item whose number depends on the filter.
std::string enumerationsOf(const AirConfig& config)
{
    std::string text = "enum AIR_NODE {\n";
    for (std::size_t node = 0; node < config.nodes.size(); ++node) {
        if (canNameEnumerator(config.nodes[node].name))
            text += fmt::format("    {} = {},\n", config.nodes[node].name, node);
    }
    text += fmt::format("    dwell_air_node_end_ = {}\n}};\n", config.nodes.size());

    std::map<std::string_view, std::optional<std::size_t>> numbers;
    for (const AirFilter& filter : config.filters) {
        for (std::size_t item = 0; item < filter.items.size(); ++item) {
            if (auto& number = numbers.try_emplace(filter.items[item], item).first->second; number != item)
                number.reset();
        }
    }
    for (const AirFilter& filter : config.filters) {
        text += fmt::format("enum {} {{\n", isWord(filter.name) ? "Filter" + filter.name : "");
        for (const std::string& item : filter.items) {
            const auto unwritten = numbers.extract(item);
            if (!unwritten || !isWord(item))
                continue;
            text +=
                unwritten.mapped()
                    ? fmt::format("    eAIR_{} = {},\n", item, *unwritten.mapped())
                    : fmt::format("#define eAIR_{0} eAIR_{0}_has_a_different_place_in_each_filter\n", item);
        }
        text += fmt::format("    dwell_air_filter_end_{}_ = {}\n}};\n", &filter - config.filters.data(),
                            filter.items.size());
    }
    return text;
}

} // namespace

std::string airHeaderOf(const AirConfig& config)
{
    const std::string tables = tablesOf(config);
    // One program may hold libraries with different configurations, so the function is named after this one.
    return fmt::format(R"(/* Made by `dwell air-header` from an AIR configuration. Edit that, and not this. */
#ifndef DWELL_AIR_CONFIG_H
#define DWELL_AIR_CONFIG_H
{}#define DWELL_AIR_CONFIGURE_ dwell_air_configure_{:x}_
#include <dwell/detail/configure.h>
#endif

#if defined(DWELL_AIR_WANTS_ENUMERATIONS_) && !defined(DWELL_AIR_ENUMERATIONS_)
#define DWELL_AIR_ENUMERATIONS_
{}#endif
)",
                       tables, std::hash<std::string>{}(tables), enumerationsOf(config));
}

} // namespace dwell
