#include "core/operators/spans/ZoneGroups.h"

#include "core/base/Error.h"
#include "core/base/FlatMap.h"
#include "core/base/Parallel.h"
#include "core/operators/spans/NestingWalk.h"

namespace dwell {
namespace {

struct GroupTally {
    DurationCounter durations;
    std::int64_t count = 0;
    Nanos totalTime = 0;
    Nanos selfTime = 0;
    std::int64_t unfinished = 0;

    [[gnu::always_inline]] void add(const WalkedZone& zone, const TrackPiece& piece, Nanos self,
                                    ZoneDurations wanted)
    {
        const bool startsHere = piece.range.contains(zone.event.start);
        if (zone.isOpen) {
            unfinished += startsHere || piece.isFirst ? 1 : 0;
            return;
        }
        if (startsHere && wanted == ZoneDurations::Kept)
            durations.addLater(zone.event.duration());
        count += startsHere ? 1 : 0;
        totalTime += zone.event.range().clippedTo(piece.range).length();
        selfTime += self;
    }

    void add(GroupTally&& other)
    {
        durations.add(std::move(other.durations));
        count += other.count;
        totalTime += other.totalTime;
        selfTime += other.selfTime;
        unfinished += other.unfinished;
    }

    SpanStatistics takeStatistics(NameId name)
    {
        return {name, Distribution{std::exchange(durations, {}).sorted()}, totalTime, selfTime, unfinished};
    }
};

// A name within a group: a parent's place, or a tag.
struct GroupKey {
    std::uint32_t group = 0;
    NameId name = NameId::None;

    bool operator==(const GroupKey&) const = default;
    std::uint64_t hash() const { return hashOf(std::uint64_t{group} << 32 | indexOf(name)); }
};

bool isPickedApartFromTag(const Selection& selection, const WalkedZone& zone)
{
    const Event& event = zone.event;
    return zone.hasTimeliness && selection.zone.value_or(event.name) == event.name &&
           selection.durations.value_or(AllTime).contains(event.duration());
}

// Runs each share of the zones through a tallier of its own, and returns the first with the others added.
template <typename Tallier>
Tallier tallyZones(const Snapshot& data, const Selection& selection, const Tallier& empty,
                   const std::stop_token& stop)
{
    const std::vector<std::vector<TrackPiece>> shares = shareZones(data, selection);
    std::vector<Tallier> talliers(shares.size(), empty);
    parallelFor(shares.size(), [&](std::size_t index, std::size_t) {
        NestingWalk walk{talliers[index], typename Tallier::Context{}, talliers[index].orphan(), stop};
        for (const TrackPiece& piece : shares[index])
            walk.run(data, selection, piece);
    });
    for (Tallier& later : std::span{talliers}.subspan(1))
        talliers.front().add(later);
    return std::move(talliers.front());
}

// Places count from 1 in the order of first use, so parents come first; 0 is the root.
struct TreeTally {
    GroupTally tally;
    std::uint32_t place = 0;
    bool isUsed = false; // by a selected zone here or below
    Nanos weight = 0;
};

std::vector<ZoneNode> inTreeOrder(std::span<std::pair<GroupKey, TreeTally>> entries)
{
    std::vector<std::vector<std::size_t>> children(entries.size() + 1);
    std::vector<Nanos> below(entries.size() + 1);
    for (std::size_t index = entries.size(); index-- > 0;) {
        auto& [key, node] = entries[index];
        node.weight = std::max(node.tally.totalTime, below[index + 1]);
        below[key.group] += node.weight;
        if (node.isUsed || !children[index + 1].empty())
            children[key.group].push_back(index);
    }
    std::vector<ZoneNode> nodes;
    std::vector<std::size_t> places;
    std::vector<std::pair<std::size_t, std::optional<std::size_t>>> pending;
    const auto pushChildren = [&](std::size_t place, std::optional<std::size_t> parent) {
        std::ranges::stable_sort(children[place], {},
                                 [&](std::size_t index) { return entries[index].second.weight; });
        for (const std::size_t index : children[place])
            pending.emplace_back(index, parent);
    };
    for (pushChildren(0, std::nullopt); !pending.empty();) {
        const auto [index, parent] = pending.back();
        pending.pop_back();
        nodes.push_back(
            {{}, parent ? nodes[*parent].depth + 1 : 0, parent, entries[index].second.tally.count});
        places.push_back(index);
        pushChildren(index + 1, nodes.size() - 1);
    }
    parallelFor(nodes.size(), [&](std::size_t index, std::size_t) {
        auto& [key, node] = entries[places[index]];
        nodes[index].statistics = node.tally.takeStatistics(key.name);
    });
    return nodes;
}

struct alignas(64) TreeTallier {
    struct Context {
        std::uint32_t place = 0;
        bool hasName = false; // this zone or one around it
        bool hasTag = false;
    };

    TreeTally& nodeAt(GroupKey key)
    {
        TreeTally& node = tree[key];
        if (node.place == 0) [[unlikely]] {
            node.place = std::uint32_t(tree.size());
            if (tree.size() > MostZoneNodes)
                throw Error{"zones nest in more than " + formatCount(MostZoneNodes) + " different ways",
                            "select a shorter range or fewer threads"};
        }
        return node;
    }

    Context orphan() { return {nodeAt({}).place}; }

    Context enter(const WalkedZone& zone, const Context& parent)
    {
        return {nodeAt({parent.place, zone.event.name}).place,
                parent.hasName || isPickedApartFromTag(selection, zone),
                parent.hasTag || selection.tag.value_or(zone.event.tag) == zone.event.tag};
    }

    void leave(const WalkedZone& zone, const Context& own, const TrackPiece& piece, Nanos self)
    {
        if (!own.hasName || !own.hasTag || !piece.range.overlaps(zone.event.range()))
            return;
        TreeTally& node = tree.entries()[own.place - 1].second;
        node.tally.add(zone, piece, self, wanted);
        node.isUsed = true;
    }

    void add(TreeTallier& later)
    {
        std::vector<std::uint32_t> places{0}; // here, of each of its own
        for (auto& [key, theirs] : later.tree.entries()) {
            TreeTally& node = nodeAt({places[key.group], key.name});
            node.tally.add(std::move(theirs.tally));
            node.isUsed = node.isUsed || theirs.isUsed;
            places.push_back(node.place);
        }
    }

    const Selection& selection;
    ZoneDurations wanted;
    FlatMap<GroupKey, TreeTally> tree;
};

struct alignas(64) TagTallier {
    // The distinct tags that cover a zone are a stretch of the stack.
    struct Context {
        std::size_t first = 0;
        std::size_t count = 0;
        bool hasPushed = false;
    };

    std::span<const NameId> tagsOf(const Context& own) const
    {
        return std::span{stack}.subspan(own.first, own.count);
    }
    static Context orphan() { return {}; }

    Context enter(const WalkedZone& zone, const Context& parent)
    {
        if (zone.event.tag == NameId::None || std::ranges::count(tagsOf(parent), zone.event.tag) > 0)
            return {parent.first, parent.count};
        stack.push_back(zone.event.tag);
        return {stack.size() - parent.count - 1, parent.count + 1, true};
    }

    void leave(const WalkedZone& zone, const Context& own, const TrackPiece& piece, Nanos self)
    {
        if (isPickedApartFromTag(selection, zone) && piece.range.overlaps(zone.event.range()) &&
            (!selection.tag || std::ranges::count(tagsOf(own), *selection.tag) > 0)) {
            if (own.count == 0)
                groups[{0, zone.event.name}].add(zone, piece, self, ZoneDurations::Kept);
            for (const NameId tag : tagsOf(own))
                groups[{std::uint32_t(tag), zone.event.name}].add(zone, piece, self, ZoneDurations::Kept);
        }
        if (own.hasPushed)
            stack.pop_back();
    }

    void add(TagTallier& later)
    {
        for (auto& [key, tally] : later.groups.entries())
            groups[key].add(std::move(tally));
    }

    const Selection& selection;
    std::vector<NameId> stack;
    FlatMap<GroupKey, GroupTally> groups;
};

} // namespace

std::vector<ZoneNode> zoneTree(const Snapshot& data, const Selection& selection, const std::stop_token& stop,
                               ZoneDurations wanted)
{
    return inTreeOrder(tallyZones(data, selection, TreeTallier{selection, wanted}, stop).tree.entries());
}

std::vector<TaggedStatistics> zonesByTag(const Snapshot& data, const Selection& selection,
                                         const std::stop_token& stop)
{
    TagTallier tallier = tallyZones(data, selection, TagTallier{selection}, stop);
    std::vector<TaggedStatistics> rows(tallier.groups.size());
    parallelFor(rows.size(), [&](std::size_t index, std::size_t) {
        auto& [key, tally] = tallier.groups.entries()[index];
        rows[index] = {NameId(key.group), tally.takeStatistics(key.name)};
    });
    std::ranges::sort(rows, {}, [&](const TaggedStatistics& row) {
        return std::tuple{row.tag == NameId::None, std::string_view{data.name(row.tag)},
                          -row.statistics.totalTime, row.statistics.name};
    });
    return rows;
}

} // namespace dwell
