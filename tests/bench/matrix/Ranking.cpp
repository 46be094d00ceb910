#include "tests/bench/matrix/Ranking.h"

#include <fmt/core.h>

namespace dwell::bench {
namespace {

constexpr double MostSecondsOfSmallCommand = 0.03;
constexpr double MostSecondsBlocked = 0.1;
// For ten times the input. Sorting, and outgrowing the caches, take a little more than ten.
constexpr double MostGrowth = 15;

// Of the cost above the floor. Below `noise`, the smaller cost cannot be told from that.
double growthOf(const MatrixRow& row, double TaskCost::* figure, double noise)
{
    if (!row.tenth || !row.cost.failure.isEmpty())
        return 0;
    const double floor = row.floor.*figure;
    return std::max(row.cost.*figure - floor, noise) / std::max((*row.tenth).*figure - floor, noise);
}

double timeGrowthOf(const MatrixRow& row)
{
    return growthOf(row, &TaskCost::cpuSeconds, 0.01 + row.floor.cpuSeconds / 4);
}

double memoryGrowthOf(const MatrixRow& row)
{
    return growthOf(row, &TaskCost::mebibytes, 4);
}

void printRow(const MatrixRow& row)
{
    const auto times = [](double growth) { return growth > 0 ? fmt::format("x{:.1f}", growth) : ""; };
    const TaskCost& cost = row.cost;
    std::string remark = cost.failure.toStdString();
    if (row.kind == MatrixTask::View && remark.empty())
        remark =
            fmt::format("shown in {:.2f} s, built in {:.0f} ms, blocked {:.0f} ms by {}", cost.shownSeconds,
                        1e3 * cost.buildingSeconds, 1e3 * cost.blockedSeconds, cost.blockedIn.toStdString());
    fmt::print("  {:<10} {:<38} {:>8.3f} {:>8.3f} {:>6} {:>6.0f} {:>6}  {}\n", row.shape, row.task,
               cost.seconds, cost.cpuSeconds, times(timeGrowthOf(row)), cost.mebibytes,
               times(memoryGrowthOf(row)), remark);
}

// Those that score above `least`, the highest first.
template <typename Score>
void printRanking(const std::string& heading, std::vector<MatrixRow> rows, Score score, double least,
                  std::size_t most = SIZE_MAX)
{
    std::erase_if(rows, [&](const MatrixRow& row) { return score(row) <= least; });
    std::ranges::stable_sort(rows, std::greater{}, score);
    rows.resize(std::min(rows.size(), most));
    if (rows.empty())
        fmt::print("\n{}: none\n", heading);
    else
        fmt::print("\n{:<51} {:>8} {:>8} {:>6} {:>6} {:>6}\n", heading, "Time, s", "CPU, s", "grows", "MiB",
                   "grows");
    std::ranges::for_each(rows, printRow);
    std::fflush(stdout);
}

double cpuSecondsOf(const MatrixRow& row)
{
    return row.cost.cpuSeconds;
}

} // namespace

void printSlowest(const std::string& heading, std::vector<MatrixRow> rows, std::size_t most)
{
    printRanking(heading, std::move(rows), cpuSecondsOf, 0, most);
}

void printRankings(const std::vector<MatrixRow>& rows)
{
    constexpr std::size_t Listed = 10;
    printRanking("The slowest of all", rows, cpuSecondsOf, 0, Listed);
    printRanking("The most memory", rows, [](const MatrixRow& row) { return row.cost.mebibytes; }, 0, Listed);
    printRanking(
        "MISSED: failed, or cut off", rows,
        [](const MatrixRow& row) { return int(!row.cost.failure.isEmpty()); }, 0);
    printRanking(
        "MISSED: grows faster than the input", rows,
        [](const MatrixRow& row) { return std::max(timeGrowthOf(row), memoryGrowthOf(row)); }, MostGrowth);
    printRanking(
        "MISSED: building the views takes over 100 ms", rows,
        [](const MatrixRow& row) { return row.cost.buildingSeconds; }, MostSecondsBlocked, 3);
    printRanking(
        "MISSED: blocks input for over 100 ms", rows,
        [](const MatrixRow& row) { return row.cost.blockedSeconds; }, MostSecondsBlocked);
    printRanking(
        "MISSED: a small command takes over 30 ms", rows,
        [](const MatrixRow& row) {
            return !row.tenth && row.kind == MatrixTask::Command ? row.cost.seconds : 0;
        },
        MostSecondsOfSmallCommand);
}

} // namespace dwell::bench
