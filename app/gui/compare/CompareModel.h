#pragma once

#include "app/gui/base/Job.h"
#include "app/gui/base/SessionModel.h"
#include "core/analyses/Scope.h"
#include "core/compare/Comparison.h"

namespace dwell {

// A comparison with what it was made of.
struct Compared {
    Sides sides;
    Comparison comparison;
};
using ComparedPtr = std::shared_ptr<const Compared>;

// Sessions, or folders of them.
using SidePaths = std::vector<std::string>;

// The two sides of a Compare view, each with a selection of its own, and their latest comparison.
class CompareModel : public QObject {
    Q_OBJECT

public:
    // While the view's own session is the candidate's shown run, the candidate has the selection of all
    // views.
    explicit CompareModel(SessionModel& own);

    SessionModel& ownSession() const { return m_own; }
    const std::string& ownPath() const { return m_ownPath; }
    // The session starts as the candidate, and a side that is just this session follows it to a new name.
    void setOwnPath(const std::string& path);

    const SidePaths& pathsOf(SideIndex side) const { return m_sides[side].paths; }
    void choose(SideIndex side, const SidePaths& paths, const SelectionRequest& selection = {});
    void swapSides();

    // Empty, and null, until the side has been read.
    std::span<const RunOfSide> runsOf(SideIndex side) const { return m_sides[side].side.runs; }
    SessionModel* modelOf(SideIndex side) const { return m_sides[side].model; }
    // The run that the model holds. What is selected in it is carried to the others by name.
    std::size_t shownRunOf(SideIndex side) const { return m_sides[side].shown; }
    void showRun(SideIndex side, std::size_t run);

    double tolerance() const { return m_tolerance; }
    void setTolerance(double percent);

    // Nothing is compared while nobody looks.
    void setWatched(bool isWatched);
    // The last one stays while only a selection changes.
    const ComparedPtr& result() const { return m_result; }
    bool isCurrent() const { return m_result && !m_isStale && !m_job.isBusy(); }
    // Why there is no result, or nothing if one is on its way.
    QString obstacle() const;
    // Until something changes, or it is asked to try again.
    void cancel();
    bool canTryAgain() const { return !m_problem.isEmpty(); }
    void tryAgain() { outdate(); }

signals:
    // The models that went are destroyed after this.
    void sidesChanged();
    void stateChanged();
    void compared();

private:
    struct SideState {
        SidePaths paths;
        Side side;
        std::size_t shown = 0;
        SessionModel* model = nullptr;
        std::unique_ptr<SessionModel> owned;
        QString problem;
    };

    bool isOwn(const std::string& path) const;
    void install(SideIndex index, SideState state, const std::optional<Selection>& selection);
    void outdate();
    void compareIfWatched();

    SessionModel& m_own;
    std::string m_ownPath;
    BySide<SideState> m_sides;
    BySide<Job<Side>> m_loads;
    double m_tolerance = ComparisonPlan{}.tolerancePercent;
    bool m_isWatched = false;
    bool m_isStale = true;
    QString m_problem;
    ComparedPtr m_result;
    Job<ComparedPtr> m_job;
};

// "xz/base", or "6 sessions".
QString titleOfSide(const SidePaths& paths);

} // namespace dwell
