#include "app/gui/compare/CompareModel.h"

#include "app/gui/base/Strings.h"
#include "app/gui/recording/SessionFiles.h"
#include "app/gui/widgets/Dialogs.h"
#include "storage/compare/RunFolders.h"

#include <filesystem>

namespace dwell {

QString titleOfSide(const SidePaths& paths)
{
    return sessionTitleOf(paths.front()) +
           (paths.size() > 1 ? QString{" and %1 more"}.arg(paths.size() - 1) : "");
}

CompareModel::CompareModel(SessionModel& own) : m_own{own}
{
    for (const SideIndex side : {BaseSide, CandidateSide}) {
        connect(&m_loads[side], &JobBase::failed, this, [this, side](const QString& message) {
            m_sides[side].problem = toSentence(toLine(message.toStdString()));
            emit stateChanged();
        });
    }
    connect(&m_job, &JobBase::failed, this, [this](const QString& message) {
        m_problem = toSentence(toLine(message.toStdString()));
        m_result.reset();
        emit stateChanged();
    });
    for (const auto signal : {&SessionModel::snapshotChanged, &SessionModel::selectionChanged}) {
        connect(&own, signal, this, [this] {
            if (modelOf(CandidateSide) == &m_own)
                outdate();
        });
    }
}

bool CompareModel::isOwn(const std::string& path) const
{
    std::error_code ignored;
    return path == m_ownPath || std::filesystem::equivalent(path, m_ownPath, ignored);
}

void CompareModel::setOwnPath(const std::string& path)
{
    if (path == m_ownPath)
        return;
    const std::string before = std::exchange(m_ownPath, path);
    for (const SideIndex side : {BaseSide, CandidateSide}) {
        if (pathsOf(side) == SidePaths{before} || (side == CandidateSide && before.empty()))
            choose(side, {path});
    }
}

void CompareModel::choose(SideIndex side, const SidePaths& paths, const SelectionRequest& selection)
{
    const auto take = [this, side, paths, selection](Side loaded) {
        loaded.label = titleOfSide(paths).toStdString();
        const auto own =
            std::ranges::find_if(loaded.runs, [this](const RunOfSide& run) { return isOwn(run.path); });
        const auto shown = std::size_t(own == loaded.runs.end() ? 0 : own - loaded.runs.begin());
        const Selection asked = resolveSelection(*loaded.runs[shown].data, selection, loaded.notes);
        install(side, {paths, std::move(loaded), shown},
                asked == Selection{} ? std::nullopt : std::optional{asked});
    };
    m_loads[side].cancel();
    if (paths.size() == 1 && isOwn(paths.front()))
        return take({.runs = {{m_ownPath, m_own.snapshot()}}});
    install(side, {paths}, {});
    m_loads[side].restart([paths](std::stop_token) { return openSide(paths); }, take);
}

void CompareModel::install(SideIndex index, SideState state, const std::optional<Selection>& selection)
{
    if (!state.side.runs.empty()) {
        const RunOfSide& run = state.side.runs[state.shown];
        if (index == BaseSide || !isOwn(run.path))
            state.owned = std::make_unique<SessionModel>(isOwn(run.path) ? m_own.snapshot() : run.data);
        state.model = state.owned ? state.owned.get() : &m_own;
    }
    const SideState old = std::exchange(m_sides[index], std::move(state));
    m_result.reset();
    if (SessionModel* model = modelOf(index); model && selection)
        model->select(*selection);
    if (const SessionModel* model = m_sides[index].owned.get())
        connect(model, &SessionModel::selectionChanged, this, &CompareModel::outdate);
    emit sidesChanged();
    outdate();
}

void CompareModel::swapSides()
{
    if (!modelOf(BaseSide) || !modelOf(CandidateSide))
        return;
    const auto copyOf = [this](SideIndex side) {
        return std::pair{SideState{pathsOf(side), m_sides[side].side, shownRunOf(side)},
                         modelOf(side)->selection()};
    };
    auto [base, baseSelection] = copyOf(BaseSide);
    auto [candidate, candidateSelection] = copyOf(CandidateSide);
    install(BaseSide, std::move(candidate), candidateSelection);
    install(CandidateSide, std::move(base), baseSelection);
}

void CompareModel::showRun(SideIndex side, std::size_t run)
{
    const SessionModel& shown = *modelOf(side);
    install(side, {pathsOf(side), m_sides[side].side, run},
            carrySelection(*shown.snapshot(), shown.selection(), *runsOf(side)[run].data));
}

void CompareModel::setTolerance(double percent)
{
    if (std::exchange(m_tolerance, percent) != percent)
        outdate();
}

void CompareModel::setWatched(bool isWatched)
{
    m_isWatched = isWatched;
    compareIfWatched();
}

QString CompareModel::obstacle() const
{
    for (const SideState& side : m_sides) {
        if (!side.problem.isEmpty())
            return side.problem;
    }
    if (pathsOf(BaseSide).empty() && runsOf(CandidateSide).size() > 1)
        return toQString(countOf(std::ssize(runsOf(CandidateSide)), "run")) +
               " are recorded. Now change the program and run it again: they will be the base.\nOr choose a "
               "base above.";
    if (pathsOf(BaseSide).empty())
        return "Choose a base above: another session, a folder of repeated runs, or this session again to "
               "compare two of its ranges.\nTo learn whether a change helps, repeat the runs before you make "
               "it.";
    if (modelOf(CandidateSide) == &m_own && m_own.isRecording())
        return "The comparison follows when the recording has ended.";
    return m_problem;
}

void CompareModel::cancel()
{
    m_job.cancel();
    m_problem = "Cancelled.";
    emit stateChanged();
}

void CompareModel::outdate()
{
    m_isStale = true;
    m_problem.clear();
    m_job.cancel();
    compareIfWatched();
    emit stateChanged();
}

void CompareModel::compareIfWatched()
{
    if (!m_isWatched || !m_isStale || !modelOf(BaseSide) || !modelOf(CandidateSide) || !obstacle().isEmpty())
        return;
    m_isStale = false;
    Sides sides;
    BySide<std::size_t> shown{};
    for (const SideIndex side : {BaseSide, CandidateSide}) {
        sides[side] = m_sides[side].side;
        RunOfSide& run = sides[side].runs[shown[side] = shownRunOf(side)];
        run.data = modelOf(side)->snapshot();
        run.selection = modelOf(side)->selection();
    }
    m_job.restart(
        [sides, shown, tolerance = m_tolerance](std::stop_token stop) {
            auto result = std::make_shared<Compared>(Compared{sides});
            for (const SideIndex side : {BaseSide, CandidateSide}) {
                const RunOfSide& model = sides[side].runs[shown[side]];
                for (RunOfSide& run : result->sides[side].runs)
                    run.selection = carrySelection(*model.data, model.selection, *run.data);
            }
            result->comparison = compareSides(result->sides, {.tolerancePercent = tolerance}, stop);
            return ComparedPtr{std::move(result)};
        },
        [this](ComparedPtr result) {
            m_result = std::move(result);
            emit compared();
            emit stateChanged();
        });
}

} // namespace dwell
