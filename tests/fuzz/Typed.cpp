// What people type. The first letter of an input chooses the language.
#include "collectors/air/AirHeader.h"
#include "core/base/ShellLine.h"
#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/compare/Rules.h"
#include "core/model/Controls.h"
#include "core/model/Frequencies.h"
#include "core/model/FunctionNames.h"
#include "tests/fuzz/Targets.h"

#include <cmath>

namespace dwell::fuzz {
namespace {

void readAir(std::string_view text)
{
    const AirConfig config = parseAirConfig(text, "air.cfg");
    for (const AirNode& node : config.nodes) {
        const std::vector<std::int64_t>& edges = node.buckets.edges;
        expect(node.filter < config.filters.size(), "a node's filter exists");
        expect(std::ranges::adjacent_find(edges, std::greater_equal{}) == edges.end(), "edges ascend");
    }
    expect(!airHeaderOf(config).empty(), "a configuration has a header");
}

void readDeadline(std::string_view text)
{
    const Deadline deadline = parseNamedDeadline(text).deadline;
    expect(deadline.isSound() && parseDeadline(toText(deadline)) == deadline,
           "a deadline can be typed again");
}

void readDomains(std::string_view text)
{
    const FrequencyDomains domains = parseDomains(splitShellLine(text).words);
    for (const CpuList& cpus : domains.domains)
        expect(parseCpuList(formatCpuRanges(cpus)) == cpus, "a list of CPUs can be typed again");
    SessionInfo info;
    storeDomains(info, domains);
    expect(domainsOf(info).domains == domains.domains, "a session keeps its domains");
}

void readRule(std::string_view text)
{
    const Rule rule = parseRule(text);
    expect(std::isfinite(rule.limit) && rule.limit >= 0, "a rule's limit is a size");
}

void readCommand(std::string_view text)
{
    const std::string valid = toValidUtf8(text);
    expect(toValidUtf8(valid) == valid && toPrintable(text).find_first_of("\n\x1b") == std::string::npos,
           "text can be shown");
    const std::vector<std::string> words = splitShellLine(text).words;
    expect(splitShellLine(toShellWords(words)).words == words, "a command can be typed again");
}

} // namespace

bool readTyped(std::string_view input)
{
    const std::string_view text = input.substr(input.empty() ? 0 : 1);
    switch (input.empty() ? 0 : input.front()) {
    case 'd': readDeadline(text); break;
    case 'c': readDomains(text); break;
    case 'r': readRule(text); break;
    case 'w': readCommand(text); break;
    case 'p': checkPeriod(parseDuration(text)); break;
    case 's': expect(parseSize(text) >= 0, "a size is not negative"); break;
    case 'f': return !shortNameOf(text).empty();
    default: readAir(text); break;
    }
    return true;
}

Inputs typedSeeds()
{
    return {R"cfg(a[DEFAULT]
"AirBuild: True, StreamingInterval: 3, NodeBuild: True, NodeRun: Off, NodeIndexSize: 10, NodeSamplingRatio: 9"
[/DEFAULT]
[GROUP] "Group: G, NodeRun: On" [/GROUP]
[FILTER] "Filter: F, Item: (read, a.b)" "Filter: S, Item: (S_03 ... S_06)" [/FILTER]
[BUCKET] "Bucket: E, Bounds: [-20, 40), Scale: 20" "Bucket: P, Bounds: (-3^2, 3^3), Scale: 3^" [/BUCKET]
[NODE]
"Node: A, Type: Queue, Filter: F, Group: G, Build: True, Run: Off, SamplingRatio: 2"
"Node: B, Type: Histogram, Filter: S, Group: G, Bucket: P"
"Node: C, Type: Latency, Filter: S, Group: G"
[/NODE])cfg",
            R"cfg(a[GROUP] "Group: G" [/GROUP] [FILTER] "Filter: F, Item: (x)" [/FILTER]
[BUCKET] "Bucket: T, Bounds: (-2^4, -2^1], Scale: 2^" [/BUCKET]
[NODE] "Node: N, Type: Histogram, Filter: F, Group: G, Bucket: T" [/NODE])cfg",
            "dslot=800us/1,5 ms",
            "c0,3-5 '1 2'",
            "rzones:decode:p50_ns>5%",
            "rfunctions:db::*:self_ns < -2.5 %",
            R"(w./app 'a b' "c\"d" e\ f)",
            "p200ms",
            "s1.5GiB",
            "fvoid (anonymous namespace)::Set<int>::operator<<<char*>(char*) const::{lambda(int)#1}"};
}

} // namespace dwell::fuzz
