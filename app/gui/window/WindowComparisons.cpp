#include "app/gui/window/MainWindow.h"

#include "app/gui/base/Strings.h"
#include "app/gui/compare/CompareView.h"
#include "app/gui/recording/SessionFiles.h"
#include "app/gui/report/ReportWriter.h"
#include "app/gui/widgets/Dialogs.h"
#include "app/gui/widgets/Widgets.h"
#include "app/gui/window/SessionPage.h"
#include "core/base/Error.h"
#include "storage/compare/RunFolders.h"

#include <QMenu>
#include <QPointer>
#include <QStatusBar>

namespace dwell {
namespace {

void onceOpen(SessionPage& page, const std::function<void(CompareView&)>& then)
{
    if (page.session().model())
        return then(*page.compareView());
    QObject::connect(&page.session(), &OpenSession::opened, &page,
                     [&page, then] { then(*page.compareView()); });
}

ReportSubject subjectIn(const SessionPage& page)
{
    const SessionModel& session = *page.session().model();
    CompareView& compare = *page.compareView();
    return {page.session().title(), session.snapshot(), session.selection(),
            compare.isVisible() && compare.model().isCurrent() ? compare.model().result() : nullptr};
}

} // namespace

void MainWindow::openAll(const std::vector<std::string>& paths)
{
    for (const std::string& path : paths)
        open(path);
    SessionPage* base = paths.size() == 2 ? pageOf(paths.front()) : nullptr;
    if (!base)
        return;
    onceOpen(*base, [base, candidate = QPointer{pageOf(paths.back())}](CompareView&) {
        if (candidate && candidate != base) {
            onceOpen(*candidate, [path = base->session().path()](CompareView& view) {
                view.model().choose(BaseSide, {path});
            });
        }
    });
}

void MainWindow::compare(const BySide<std::vector<std::string>>& sides,
                         const BySide<SelectionRequest>& selections, std::optional<double> tolerance)
{
    // The comparison is a view of the candidate's first run.
    std::string first;
    try {
        first = sessionsOf(sides[CandidateSide]).front();
    } catch (const Error& error) {
        return showError(this, "Cannot Compare", toLine(error.what()));
    }
    const bool wasOpen = pageOf(first) != nullptr;
    open(first);
    SessionPage* page = pageOf(first);
    if (!page)
        return;
    onceOpen(*page, [=](CompareView& view) {
        removeFromRecent(first);
        // What was selected the last time would narrow only one side.
        if (!wasOpen)
            view.model().ownSession().select({});
        for (const SideIndex side : {BaseSide, CandidateSide}) {
            std::ranges::for_each(sides[side], addToRecent);
            if (!sides[side].empty())
                view.model().choose(side, sides[side], selections[side]);
        }
        view.model().setTolerance(tolerance.value_or(view.model().tolerance()));
        reveal(view);
    });
}

void MainWindow::connectComparison(CompareView& view)
{
    view.setReportMenu(m_reportMenu);
    // Whoever goes from the verdict to the flame graph expects the program that was just run.
    connect(&view, &CompareView::candidateRecorded, this,
            [this, &view](const CompareView::Requests& requests) {
                if (!view.isVisible())
                    return;
                const CompareModel& model = view.model();
                compare({model.pathsOf(BaseSide), model.pathsOf(CandidateSide)}, {}, model.tolerance());
                onceOpen(*currentPage(), [requests](CompareView& next) { next.setRequests(requests); });
            });
}

bool MainWindow::repeatInsteadOfRunningAgain()
{
    CompareView& view = *currentPage()->compareView();
    const bool isOfRepeats = view.isVisible() && std::max(view.model().runsOf(BaseSide).size(),
                                                          view.model().runsOf(CandidateSide).size()) > 1;
    if (isOfRepeats)
        view.runAgain();
    return isOfRepeats;
}

void MainWindow::compareWithEarlierRun(SessionPage& page, const std::string& earlier)
{
    onceOpen(page, [&page, earlier](CompareView& view) {
        if (starredBaseline().empty())
            return view.model().choose(BaseSide, {earlier});
        // Whoever has starred a baseline runs again to see the difference.
        auto* once = new QObject{&view};
        connect(&page.session(), &OpenSession::changed, once, [&page, once] {
            if (page.session().isRecording())
                return;
            page.session().disconnect(once);
            reveal(*page.compareView());
        });
    });
}

void MainWindow::addReportActions(QMenu& menu)
{
    m_reportMenu = menu.addMenu("&Report");
    for (const QString suffix : {"html", "pdf"})
        m_reportMenu->addAction(suffix.toUpper() + " with Charts…", this, [this, suffix] {
            askToWriteReport(*this, subjectIn(*currentPage()), suffix);
        });
    m_reportMenu->addAction("Every Table as CSV…", this,
                            [this] { askToWriteTables(*this, subjectIn(*currentPage())); });
    m_viewActions.append(m_reportMenu->menuAction());
}

void MainWindow::addCompareActions(QMenu& menu)
{
    menu.addSeparator();
    m_viewActions << menu.addAction("Repeat Runs…", this, [this] {
        reveal(*currentPage()->compareView());
        currentPage()->compareView()->repeatRuns();
    });
    QAction* star = menu.addAction("Star as Baseline", this, [this](bool isChecked) {
        starBaseline(isChecked ? currentPage()->session().path() : std::string{});
    });
    star->setCheckable(true);
    m_viewActions << star;
    connect(&menu, &QMenu::aboutToShow, star,
            [this, star] { star->setChecked(currentPage() && isBaseline(currentPage()->session().path())); });
}

} // namespace dwell
