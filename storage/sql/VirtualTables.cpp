#include "core/operators/spans/SpanStatistics.h"
#include "storage/sql/Connection.h"

#include <fmt/core.h>

#include <ranges>
#include <set>

namespace dwell {
namespace {

// The filters that are pushed down only spare work. SQLite still tests every row that it is given.
enum class Filter : char {
    Start = 's',
    End = 'e',
    Duration = 'd',
    Name = 'n',
    OfLane = 'l',
    Order = 'o', // no filter, and has no argument
};

// A plan is a string of three letters for each argument: its filter, its column and its comparison.
constexpr char FirstColumn = 'A';

struct VirtualTable : sqlite3_vtab {
    Connection& connection;
    const EventTable& table;
    std::optional<std::vector<LaneId>> lanes;
    std::map<std::string, std::optional<NameId>, std::less<>> names; // that were asked for
    std::optional<std::vector<NameId>> zoneNames;                    // in order of their text
};

std::optional<char> comparisonOf(unsigned char operation)
{
    switch (operation) {
    case SQLITE_INDEX_CONSTRAINT_EQ: return '=';
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE: return '>';
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE: return '<';
    default: return std::nullopt;
    }
}

std::optional<Filter> filterFor(const EventTable& table, const EventColumn& column, char comparison)
{
    if (column.name == "start_ns")
        return Filter::Start;
    if (column.name == "end_ns")
        return Filter::End;
    if (table.isOfSpans && column.name == "duration_ns" && comparison != '<')
        return Filter::Duration;
    if (comparison == '=' && column.ofLane != nullptr)
        return Filter::OfLane;
    if (comparison == '=' && table.isOfSpans && column.name == "name")
        return Filter::Name;
    return std::nullopt;
}

// A pass over the zones for each name is quicker than SQLite's sort, unless there are many.
bool canGoByName(VirtualTable& self)
{
    constexpr std::size_t MostPasses = 48;
    constexpr std::size_t MostNames = 4096; // with more, even listing those of zones takes long
    const Connection& connection = self.connection;
    const Snapshot data = connection.data.afresh();
    if (!self.table.isOfSpans || connection.selection.picksSpans() || connection.selection.deadline ||
        data.catalog().names.size() > MostNames)
        return false;
    if (!self.zoneNames) {
        std::vector<NameId> names;
        for (const SpanStatistics& each : spanStatistics(data, {}, Role::Zones, connection.stop))
            names.push_back(each.name);
        std::ranges::sort(names, {}, [&](NameId name) -> const std::string& { return data.name(name); });
        self.zoneNames = std::move(names);
    }
    return self.zoneNames->size() <= MostPasses;
}

// Rows can come ordered by a zone's name, and then by what a lane has in common, which spares GROUP BY its
// sort. Empty if they cannot.
std::string planOfOrder(VirtualTable& self, const sqlite3_index_info& info, bool isNarrow)
{
    std::string plan;
    for (const auto& term : std::span{info.aOrderBy, std::size_t(info.nOrderBy)}) {
        if (term.desc != 0 || term.iColumn < 0)
            return {};
        const EventColumn& column = self.table.columns[std::size_t(term.iColumn)];
        const bool isByName = plan.empty() && column.name == "name" && !isNarrow;
        if (column.ofLane == nullptr && (!isByName || !canGoByName(self)))
            return {};
        plan += {char(Filter::Order), char(FirstColumn + term.iColumn), '<'};
    }
    return plan;
}

int choosePlan(sqlite3_vtab* base, sqlite3_index_info* info)
{
    auto& self = *static_cast<VirtualTable*>(base);
    return self.connection.guarded([&] {
        if (!self.lanes)
            self.lanes = lanesIn(self.connection.data, self.connection.selection, self.table);
        double rows = 1;
        for (const LaneId lane : *self.lanes)
            rows += double(self.connection.data.lane(lane).total.count);
        double read = rows;
        std::string plan;
        std::set<char> bounds;
        for (int index = 0; index < info->nConstraint; ++index) {
            const auto& constraint = info->aConstraint[index];
            const std::optional<char> comparison = comparisonOf(constraint.op);
            if (constraint.usable == 0 || constraint.iColumn < 0 || !comparison ||
                sqlite3_stricmp(sqlite3_vtab_collation(info, index), "BINARY") != 0)
                continue;
            const auto filter =
                filterFor(self.table, self.table.columns[std::size_t(constraint.iColumn)], *comparison);
            if (!filter)
                continue;
            plan += {char(*filter), char(FirstColumn + constraint.iColumn), *comparison};
            info->aConstraintUsage[index].argvIndex = int(plan.size() / 3);
            rows /= 4;
            // A name saves rows, but often no reading, so it is no reason to scan once for each row of a
            // join.
            read /= filter == Filter::Name ? 1.1 : 4;
            if (filter == Filter::Start || filter == Filter::End)
                bounds.insert(*comparison);
        }
        if (bounds.size() > 1 || bounds.contains('='))
            rows = read = std::min(rows, 10.0);
        const bool isNarrow = !bounds.empty() || plan.find(char(Filter::Name)) != std::string::npos ||
                              plan.find(char(Filter::Duration)) != std::string::npos;
        const std::string order = planOfOrder(self, *info, isNarrow);
        plan += order;
        info->orderByConsumed = order.empty() ? 0 : 1;
        info->estimatedRows = sqlite3_int64(rows) + 1;
        info->estimatedCost = read + double(self.lanes->size());
        info->idxStr = sqlite3_mprintf("%s", plan.c_str());
        info->needToFreeIdxStr = 1;
    });
}

// The whole numbers that may compare so with the value. Any may, if it is no number.
TimeRange boundsOf(sqlite3_value* value, char comparison)
{
    constexpr Nanos Most = Forever - 1;
    TimeRange bounds = AllTime;
    if (sqlite3_value_type(value) == SQLITE_NULL)
        return {};
    if (sqlite3_value_type(value) != SQLITE_INTEGER && sqlite3_value_type(value) != SQLITE_FLOAT)
        return bounds;
    // This cuts off a fraction, which keeps every whole number on the right side.
    const Nanos number = std::clamp<Nanos>(sqlite3_value_int64(value), -Most, Most);
    if (comparison != '<')
        bounds.begin = number;
    if (comparison != '>')
        bounds.end = number + 1;
    return bounds;
}

std::string_view textIn(sqlite3_value* value)
{
    const auto* letters = reinterpret_cast<const char*>(sqlite3_value_text(value));
    return {letters, std::size_t(sqlite3_value_bytes(value))};
}

class Scan : public sqlite3_vtab_cursor {
public:
    explicit Scan(VirtualTable& table) : sqlite3_vtab_cursor{}, m_table{table} {}

    Connection& connection() const { return m_table.connection; }
    bool isOver() const { return !m_at; }
    // Tells events apart, whatever the plan: SQLite joins the results of an OR by it.
    sqlite3_int64 rowId() const
    {
        constexpr int BitsForEvents = 38;
        return sqlite3_int64(indexOf(m_lanes[m_nextLane - 1]) << BitsForEvents) + m_at->number();
    }

    void start(std::string_view plan, sqlite3_value** arguments)
    {
        m_at.reset();
        m_reading.selection = connection().selection;
        m_endsFrom = -Forever;
        m_wanted.clear();
        m_nextLane = 0;
        m_names = {};
        std::vector<const EventColumn*> order;
        for (; !plan.empty(); plan.remove_prefix(3)) {
            const EventColumn& column = m_table.table.columns[std::size_t(plan[1] - FirstColumn)];
            if (Filter(plan[0]) != Filter::Order)
                narrow(Filter(plan[0]), column, plan[2], *arguments++);
            else if (column.ofLane != nullptr)
                order.push_back(&column);
            else
                m_names = *m_table.zoneNames;
        }
        m_lanes.clear();
        if (!m_reading.selection.rangeOrAll().isEmpty())
            std::ranges::copy_if(*m_table.lanes, std::back_inserter(m_lanes),
                                 [this](LaneId lane) { return isWanted(lane); });
        for (const EventColumn* column : order | std::views::reverse)
            std::ranges::stable_sort(m_lanes, {}, [&](LaneId lane) { return datumOf(*column, lane); });
        takeName();
        advance();
    }

    void advance()
    {
        connection().countEvent();
        while (!m_at || !m_at->next()) {
            m_at.reset();
            if (m_lanes.empty() || (m_nextLane == m_lanes.size() && !takeName()))
                return;
            m_at.emplace(m_reading, m_lanes[m_nextLane++], m_endsFrom);
        }
    }

    void give(sqlite3_context* result, const std::size_t index) const
    {
        const EventColumn& column = m_table.table.columns[index];
        const Datum datum = column.ofLane != nullptr
                                ? column.ofLane(connection().context, m_at->track(), m_at->depth())
                                : column.ofEvent(connection().context, *m_at);
        if (const auto* integer = std::get_if<std::int64_t>(&datum))
            sqlite3_result_int64(result, *integer);
        else if (const auto* text = std::get_if<std::string_view>(&datum))
            sqlite3_result_text64(result, text->data(), text->size(),
                                  column.isTextBrief ? SQLITE_TRANSIENT : SQLITE_STATIC, SQLITE_UTF8);
        else if (const auto* real = std::get_if<double>(&datum))
            sqlite3_result_double(result, *real);
        else if (const auto* bits = std::get_if<std::uint64_t>(&datum))
            sqlite3_result_int64(result, sqlite3_int64(*bits));
    }

private:
    using Wanted = std::variant<std::int64_t, std::string>;

    void narrowRange(TimeRange range)
    {
        m_reading.selection.range = m_reading.selection.rangeOrAll().clippedTo(range);
    }

    void narrow(Filter filter, const EventColumn& column, char comparison, sqlite3_value* value)
    {
        Selection& selection = m_reading.selection;
        const Nanos origin = connection().data.range().begin;
        const TimeRange bounds = boundsOf(value, comparison);
        const TimeRange times{bounds.begin == -Forever ? -Forever : origin + bounds.begin,
                              bounds.end == Forever ? Forever : origin + bounds.end};
        const bool isText = sqlite3_value_type(value) == SQLITE_TEXT;
        if (bounds.isEmpty())
            return narrowRange({});
        // With a deadline, the selection's name also says which spans that applies to.
        const bool mayPick = !selection.zone && !selection.deadline;
        switch (filter) {
        case Filter::Order: return;
        case Filter::Start: return narrowRange(times);
        case Filter::End:
            m_endsFrom = std::clamp(times.begin, m_endsFrom, Forever);
            return narrowRange({-Forever, times.end});
        case Filter::Duration:
            selection.durations = selection.durations.value_or(AllTime).clippedTo(bounds);
            return;
        case Filter::Name:
            if (!isText || !mayPick)
                return;
            selection.zone = findName(textIn(value));
            if (!selection.zone)
                narrowRange({});
            return;
        case Filter::OfLane:
            if (isText && column.type == "TEXT")
                m_wanted.emplace_back(&column, std::string{textIn(value)});
            else if (sqlite3_value_type(value) == SQLITE_INTEGER && column.type == "INTEGER")
                m_wanted.emplace_back(&column, std::int64_t{sqlite3_value_int64(value)});
            return;
        }
    }

    std::optional<NameId> findName(std::string_view text)
    {
        auto known = m_table.names.find(text);
        if (known == m_table.names.end())
            known = m_table.names.emplace(text, connection().data.findName(text)).first;
        return known->second;
    }

    // Begins the pass for the next name, if there is one.
    bool takeName()
    {
        if (m_names.empty())
            return false;
        m_reading.selection.zone = m_names.front();
        m_names = m_names.subspan(1);
        m_nextLane = 0;
        return true;
    }

    Datum datumOf(const EventColumn& column, LaneId id) const
    {
        const Lane& lane = connection().data.lane(id);
        return column.ofLane(connection().context, connection().data.track(lane.track), lane.depth);
    }

    bool isWanted(LaneId lane) const
    {
        return std::ranges::all_of(m_wanted, [&](const auto& wanted) {
            return datumOf(*wanted.first, lane) ==
                   std::visit([](const auto& value) { return Datum{value}; }, wanted.second);
        });
    }

    VirtualTable& m_table;
    // A join asks for a few neighbouring events again and again.
    Reading m_reading{.data = connection().data, .stop = connection().stop, .ofShortReads = Reuse::Likely};
    Nanos m_endsFrom = -Forever;
    std::vector<std::pair<const EventColumn*, Wanted>> m_wanted;
    std::vector<LaneId> m_lanes;
    std::span<const NameId> m_names; // that have yet to get their pass
    std::size_t m_nextLane = 0;
    std::optional<LaneCursor> m_at;
};

int connectTable(sqlite3* handle, void* owner, int, const char* const* arguments, sqlite3_vtab** made, char**)
{
    auto& connection = *static_cast<Connection*>(owner);
    return connection.guarded([&] {
        const EventTable& table = findEventTable(arguments[2]);
        std::string columns;
        for (const EventColumn& column : table.columns)
            columns += fmt::format("{}\"{}\" {}", columns.empty() ? "" : ", ", column.name, column.type);
        connection.check(sqlite3_declare_vtab(handle, ("CREATE TABLE x (" + columns + ")").c_str()));
        *made = new VirtualTable{{}, connection, table};
    });
}

int dropTable(sqlite3_vtab* table)
{
    delete static_cast<VirtualTable*>(table);
    return SQLITE_OK;
}

int withScan(sqlite3_vtab_cursor* cursor, const auto& work)
{
    auto& scan = *static_cast<Scan*>(cursor);
    return scan.connection().guarded([&] { work(scan); });
}

constexpr sqlite3_module EventModule{
    .xCreate = connectTable,
    .xConnect = connectTable,
    .xBestIndex = choosePlan,
    .xDisconnect = dropTable,
    .xDestroy = dropTable,
    .xOpen =
        [](sqlite3_vtab* base, sqlite3_vtab_cursor** cursor) {
            auto& table = *static_cast<VirtualTable*>(base);
            return table.connection.guarded([&] { *cursor = new Scan{table}; });
        },
    .xClose =
        [](sqlite3_vtab_cursor* cursor) {
            delete static_cast<Scan*>(cursor);
            return SQLITE_OK;
        },
    .xFilter =
        [](sqlite3_vtab_cursor* cursor, int, const char* plan, int, sqlite3_value** arguments) {
            return withScan(cursor, [&](Scan& scan) { scan.start(plan != nullptr ? plan : "", arguments); });
        },
    .xNext = [](sqlite3_vtab_cursor* cursor) { return withScan(cursor, [](Scan& scan) { scan.advance(); }); },
    .xEof = [](sqlite3_vtab_cursor* cursor) { return int{static_cast<Scan*>(cursor)->isOver()}; },
    .xColumn =
        [](sqlite3_vtab_cursor* cursor, sqlite3_context* result, int column) {
            return withScan(cursor, [&](const Scan& scan) { scan.give(result, std::size_t(column)); });
        },
    .xRowid =
        [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
            *id = static_cast<Scan*>(cursor)->rowId();
            return SQLITE_OK;
        },
};

} // namespace

void addVirtualTables(Connection& connection)
{
    connection.check(sqlite3_create_module(connection.handle(), "dwell", &EventModule, &connection));
    for (const EventTable& table : eventTables())
        connection.execute(fmt::format("CREATE VIRTUAL TABLE {} USING dwell", table.name));
}

} // namespace dwell
