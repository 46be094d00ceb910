#include "app/gui/views/PlotPanel.h"
#include "app/gui/views/TablePanel.h"
#include "app/gui/views/Views.h"
#include "app/gui/widgets/Widgets.h"

#include <QSplitter>
#include <QTabWidget>

namespace dwell {

QWidget* makeThreadsView(SessionModel& session)
{
    // The table and the bars are where threads are chosen, so they always list all of them.
    const auto allThreads = [](Selection selection) {
        selection.threads.clear();
        return selection;
    };
    const auto choose = [&session](const std::vector<Selection>& evidence) {
        Selection selection = session.selection();
        selection.threads.clear();
        for (const Selection& one : evidence)
            selection.threads.push_back(one.threads.front());
        session.select(std::move(selection));
    };
    const auto isChosen = [&session](const Row& row) {
        return !session.selection().threads.empty() &&
               session.selection().includes(row.evidence.threads.front());
    };

    auto* table = new TablePanel{session, "threads", "Threads"};
    table->setFocusOfSelection(allThreads);
    table->setChoice(isChosen, true);
    QObject::connect(table, &TablePanel::rowsChosen, table, choose);

    auto* bars = new PlotPanel{session, "thread-bars", "Utilization of each thread", threadsPlot};
    bars->setFocusOfSelection(allThreads);
    PlotWidget& plot = bars->plotWidget();
    QObject::connect(&plot, &PlotWidget::barsChosen, bars,
                     [&plot, choose](std::size_t first, std::size_t last) {
                         std::vector<Selection> evidence;
                         for (std::size_t bar = first; bar <= last; ++bar)
                             evidence.push_back(plot.plot().table.rows[bar].evidence);
                         choose(evidence);
                     });

    const auto markChosen = [&plot, isChosen] {
        std::vector<std::size_t> rows;
        for (std::size_t row = 0; row < plot.plot().table.rows.size(); ++row) {
            if (isChosen(plot.plot().table.rows[row]))
                rows.push_back(row);
        }
        plot.setMarkedRows(rows);
    };
    QObject::connect(&session, &SessionModel::selectionChanged, bars, markChosen);
    QObject::connect(bars, &Panel::answered, bars, markChosen);

    auto* overTime = new PlotPanel{session, "utilization", "Utilization over time", utilizationPlot};
    overTime->selectRangeByDragging();

    auto* busy = new PlotPanel{session, "workers-over-time", "Busy workers", workersPlot};
    busy->selectRangeByDragging();

    auto* culprits = new TablePanel{session, "idle", "What ran while workers were idle"};
    culprits->chooseFunctionsByRow();
    culprits->hideColumns({"module", "samples"});
    QTabWidget* blame =
        makeTabs({{"Idleness by function", culprits},
                  {"By zone", new TablePanel{session, "idle_zones", "What ran while workers were idle"}},
                  {"By thread", new TablePanel{session, "workers", "The pool"}}});

    QSplitter* view = split(
        Qt::Vertical, split(Qt::Horizontal, table, bars, 58),
        split(Qt::Horizontal, blame, makeTabs({{"Busy workers", busy}, {"All states", overTime}}), 58), 42);
    view->setContentsMargins(8, 8, 8, 8);
    return view;
}

} // namespace dwell
