#include "tests/bench/matrix/ViewVisit.h"

#include "app/gui/compare/CompareView.h"
#include "app/gui/timeline/Canvas.h"
#include "app/gui/views/Views.h"
#include "app/gui/window/MainWindow.h"
#include "app/gui/window/SessionPage.h"
#include "tests/bench/Bench.h"

#include <QApplication>
#include <QHeaderView>
#include <QLoggingCategory>
#include <QScrollBar>
#include <QTabWidget>
#include <QTableView>
#include <QThreadPool>

#include <fmt/core.h>

#include <set>
#include <thread>

namespace dwell::bench {
namespace {

bool hasJobs()
{
    return std::ranges::any_of(QCoreApplication::instance()->findChildren<QThreadPool*>(),
                               &QThreadPool::activeThreadCount);
}

class Visitor {
public:
    // Does it, and lets the window run until it has nothing left to do.
    void perform(const QString& what, const std::function<void()>& action)
    {
        constexpr int QuietTurns = 3;
        time(what, action);
        for (int quiet = 0; quiet < QuietTurns;) {
            const bool hadJobs = hasJobs();
            time(what, [] { QApplication::processEvents(); });
            quiet = hadJobs || hasJobs() ? 0 : quiet + 1;
            if (quiet == 0)
                std::this_thread::sleep_for(std::chrono::milliseconds{2});
        }
    }

    // Uses what is on the screen, and then each of the other tabs.
    void explore(const QWidget& view, const QString& place)
    {
        for (QTableView* table : unseenIn<QTableView>(view))
            perform("sorting " + place, [table] { table->sortByColumn(1, Qt::AscendingOrder); });
        for (timeline::Canvas* canvas : unseenIn<timeline::Canvas>(view))
            navigate(*canvas);
        for (QTabWidget* tabs : unseenIn<QTabWidget>(view)) {
            for (int index = 1; index <= tabs->count(); ++index) {
                const int next = index % tabs->count();
                perform(tabs->tabText(next), [=] { tabs->setCurrentIndex(next); });
                explore(view, tabs->tabText(next));
            }
        }
    }

    void noteBuilding() { m_isBuilding = true; }

    void print(double shownSeconds) const
    {
        fmt::print("{}\t{}\t{}\t{}\n", shownSeconds, m_building, m_longest, m_longestIn.toStdString());
    }

private:
    void time(const QString& what, const std::function<void()>& work)
    {
        const double seconds = secondsOf(work);
        if (std::exchange(m_isBuilding, false))
            m_building = seconds;
        else if (seconds > m_longest)
            std::tie(m_longest, m_longestIn) = std::pair{seconds, what};
    }

    template <typename Widget>
    QList<Widget*> unseenIn(const QWidget& view)
    {
        QList<Widget*> widgets = view.findChildren<Widget*>();
        widgets.removeIf([this](Widget* each) { return !each->isVisible() || !m_seen.insert(each).second; });
        return widgets;
    }

    void navigate(timeline::Canvas& canvas)
    {
        QScrollBar& bar = *canvas.verticalScrollBar();
        for (const int third : {1, 3, 0})
            perform("scrolling", [&] { bar.setValue(bar.maximum() / 3 * third); });
        const TimeRange whole = canvas.navigator().view();
        while (canvas.navigator().view().length() > 10 * Microsecond)
            perform("zooming", [&] {
                canvas.navigate(
                    [&](timeline::Navigator& view) { view.zoom(0.25, whole.begin + whole.length() / 3); });
            });
        perform("zooming", [&] { canvas.navigate([&](timeline::Navigator& view) { view.show(whole); }); });
    }

    bool m_isBuilding = false;
    double m_building = 0;
    double m_longest = 0;
    QString m_longestIn;
    std::set<const QWidget*> m_seen;
};

} // namespace

void visitView(const std::string& title, const std::string& session)
{
    // Settings and recent sessions are not the user's.
    for (const char* variable : {"XDG_CONFIG_HOME", "XDG_DATA_HOME"})
        qputenv(variable, scratchPath("home").c_str());
    const auto* kind = std::ranges::find(Views, title, &ViewKind::title);
    if (kind == Views.end())
        throw std::runtime_error{"there is no view named " + title};

    // The platform without a screen warns of what it lacks.
    QLoggingCategory::setFilterRules("default.warning=false");
    MainWindow window;
    window.setWindowState(Qt::WindowNoState);
    window.resize(1920, 1080);
    window.show();
    QApplication::processEvents();

    Visitor visitor;
    const double shownSeconds = secondsOf([&] {
        visitor.perform("opening", [&] {
            window.open(session);
            SessionPage* page = window.currentPage();
            QObject::connect(&page->session(), &OpenSession::opened, page, [&, page] {
                visitor.noteBuilding();
                page->showView(kind->title);
                if (title == "Compare")
                    page->compareView()->model().choose(BaseSide, {session});
            });
        });
    });
    SessionModel* model = window.currentPage() != nullptr ? window.currentPage()->session().model() : nullptr;
    if (model == nullptr)
        throw std::runtime_error{"the session did not open"};

    visitor.explore(*window.findChild<QTabWidget*>("views")->currentWidget(), QString::fromStdString(title));
    visitor.perform("selecting a zone",
                    [model] { model->select({.zone = model->snapshot()->findName("job")}); });
    visitor.print(shownSeconds);
}

} // namespace dwell::bench
