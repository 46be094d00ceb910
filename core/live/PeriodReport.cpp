#include "core/live/PeriodReport.h"

#include "core/analyses/Scope.h"

#include <fmt/core.h>

namespace dwell {
namespace {

// Named groups come first.
enum Shelf { Named, Metrics, Requests, Zones };

struct Branch {
    std::vector<TreeLine> sums;
    std::vector<TreeLine> rows;
    bool isQueue = false;
};

class Grower {
public:
    Grower(const Snapshot& data, PeriodReport& report) : m_data{data}, m_report{report}
    {
        for (const auto& [name, node] : data.info().nodes) {
            if (node.group != NameId::None)
                m_groupOf[data.name(name)] = data.name(node.group);
        }
    }

    void grow()
    {
        gather(&PeriodFigures::nodes, Metrics);
        gather(&PeriodFigures::metrics, Metrics);
        gather(&PeriodFigures::requests, Requests);
        gather(&PeriodFigures::zones, Zones);
        // What has no rows yet must be there too, so that it can be switched.
        for (const auto& [name, group] : m_groupOf)
            branchOf(Metrics, name);
        for (const ControlTarget& target : m_report.controls.off) {
            if (!target.name.empty() && (target.scope == ControlTarget::Zone ||
                                         !m_groups[{Requests, "Requests"}].contains(target.name)))
                branchOf(target.scope == ControlTarget::Zone ? Zones : Metrics, target.name);
        }

        m_report.tree = {
            {.label = "Top", .targets = {ControlTarget{}}, .isOff = m_report.controls.isOff({})}};
        for (auto& [group, branches] : m_groups) {
            if (!branches.empty())
                addGroup(group.first, group.second, branches);
        }
        for (std::size_t index = 1; index < m_report.tree.size(); ++index)
            m_report.tree[index - 1].hasChildren =
                m_report.tree[index].depth > m_report.tree[index - 1].depth;
    }

private:
    Branch& branchOf(Shelf shelf, const std::string& name)
    {
        if (const auto group = m_groupOf.find(name); shelf != Zones && group != m_groupOf.end())
            return m_groups[{Named, group->second}][name];
        return m_groups[{shelf, shelf == Metrics    ? "Metrics"
                                : shelf == Requests ? "Requests"
                                                    : "Zones"}][name];
    }

    void gather(Table PeriodFigures::* which, Shelf shelf)
    {
        const Table& table = m_report.period.*which;
        for (std::size_t row = 0; row < table.rows.size(); ++row) {
            const auto text = [&](std::string_view key) {
                return formatCell(table.cell(row, key), Unit::None);
            };
            Branch& branch = branchOf(shelf, std::get<std::string>(table.rows[row].cells[0]));
            TreeLine line{.depth = 3, .table = which, .row = row};
            if (which == &PeriodFigures::nodes) {
                branch.isQueue = branch.isQueue || text("type") == "queue";
                branch.sums.push_back(std::move(line));
                continue;
            }
            if (shelf == Metrics)
                line.label = fmt::format("{} [{}]", text("item"), text("index"));
            else if (shelf == Requests)
                line.label = fmt::format(
                    "{} [{}]", table.cell(row, "step") == Cell{} ? "(whole)" : text("step"), text("index"));
            for (const ThreadId thread : table.rows[row].evidence.threads)
                line.label += (line.label.empty() ? "" : " ") + describeThread(m_data, thread);
            (line.label.empty() ? branch.sums : branch.rows).push_back(std::move(line));
        }
    }

    void addGroup(Shelf shelf, const std::string& title, std::map<std::string, Branch>& branches)
    {
        std::vector<TreeLine>& tree = m_report.tree;
        const std::size_t place = tree.size();
        const std::string key = fmt::format("{}{}", int{shelf}, title);
        tree.push_back({.depth = 1, .label = title, .key = key, .isOff = true});
        if (shelf == Named)
            tree[place].targets = {{ControlTarget::Group, title}};
        for (auto& [name, branch] : branches) {
            const ControlTarget target{shelf == Zones ? ControlTarget::Zone : ControlTarget::Node, name};
            // A name that is used with several types has no one sum.
            TreeLine node = branch.sums.size() == 1 ? branch.sums.front() : TreeLine{};
            node.depth = 2;
            node.label = name;
            node.key = fmt::format("{}{}{}", key, '\0', name);
            node.targets = {target};
            node.isOff = m_report.controls.isOff(target);
            node.sampling = branch.isQueue ? m_report.controls.samplingOf(target) : 1;
            tree.push_back(node);
            for (TreeLine& row : branch.rows) {
                row.key = node.key + '\0' + row.label;
                row.targets = node.targets;
                row.isOff = node.isOff;
                tree.push_back(std::move(row));
            }
            tree[place].isOff = tree[place].isOff && node.isOff;
            if (shelf != Named)
                tree[place].targets.push_back(target);
        }
    }

    const Snapshot& m_data;
    PeriodReport& m_report;
    std::map<std::string, std::string> m_groupOf;
    std::map<std::pair<Shelf, std::string>, std::map<std::string, Branch>> m_groups;
};

} // namespace

void growTree(const Snapshot& data, PeriodReport& report)
{
    Grower{data, report}.grow();
}

} // namespace dwell
