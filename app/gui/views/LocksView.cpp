#include "app/gui/views/TablePanel.h"
#include "app/gui/views/Views.h"
#include "app/gui/widgets/Widgets.h"

#include <QSplitter>
#include <QTabWidget>

namespace dwell {

QWidget* makeLocksView(SessionModel& session)
{
    auto* locks = new TablePanel{session, "contention", "Contended locks"};
    // The evidence is the longest wait, and selecting that would hide all the others.
    locks->setRowAction([&session](const Row& row) { session.showRange(*row.evidence.range); });
    auto* functions = new TablePanel{session, "locks", "What holders ran while others waited"};
    functions->chooseFunctionsByRow();
    QTabWidget* details =
        makeTabs({{"By thread", new TablePanel{session, "lock_threads", "Holders and waiters"}},
                  {"By zone", new TablePanel{session, "lock_zones", "Holders' zones"}}});
    QSplitter* lower = split(Qt::Horizontal, functions, details, 50);
    // One empty panel says enough.
    QObject::connect(locks, &Panel::answered, lower,
                     [=] { lower->setVisible(!locks->table().rows.empty()); });

    QSplitter* view = split(Qt::Vertical, locks, lower, 40);
    view->setContentsMargins(8, 8, 8, 8);
    return view;
}

} // namespace dwell
