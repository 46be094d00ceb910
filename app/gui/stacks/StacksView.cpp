#include "app/gui/stacks/FlamePanel.h"
#include "app/gui/stacks/StackPanels.h"
#include "app/gui/views/Views.h"
#include "app/gui/widgets/Widgets.h"
#include "core/model/FunctionNames.h"

#include <QAction>
#include <QBoxLayout>
#include <QSplitter>
#include <QTabWidget>
#include <QToolButton>

namespace dwell {
namespace {

bool lacksSymbols(const Snapshot& data)
{
    const auto table = data.stacks();
    return std::ranges::any_of(table->modules, [](const Module& module) {
        return !module.buildId.empty() && wantsDebugFile(module);
    });
}

} // namespace

QWidget* makeStacksView(SessionModel& session)
{
    auto* view = new QWidget;
    auto* source = new ProfileSource{session, view};
    auto* flame = new FlamePanel{*source};
    QTabWidget* lists = makeTabs({{"Functions", makeFunctionsPanel(*source)},
                                  {"Top-down", makeTreePanel(*source, false)},
                                  {"Bottom-up", makeTreePanel(*source, true)}});
    QTabWidget* details = makeTabs({{"Source", makeSourcePanel(*source)},
                                    {"Callers", makeCallersPanel(*source)},
                                    {"Callees", makeCalleesPanel(*source)}});
    QSplitter* lower = split(Qt::Horizontal, lists, details, 45);

    QToolButton* locate = makeFlatButton(icon("search"), "Locate Debug Files…");
    locate->setToolTip("Some of this code lacks names or source lines");
    lists->setCornerWidget(locate);
    QObject::connect(locate, &QToolButton::clicked, view,
                     [view] { view->window()->findChild<QAction*>("locate-debug-files")->trigger(); });

    // Zones have no functions, and one empty panel says enough.
    QObject::connect(flame, &Panel::answered, view, [=, &session] {
        const bool hasFunctions = source->options().kind != CostKind::Zones;
        if (lists->isTabVisible(0) != hasFunctions)
            lists->setTabVisible(0, hasFunctions);
        details->setVisible(hasFunctions);
        locate->setVisible(hasFunctions && flame->hasCosts() && !session.isRecording() &&
                           lacksSymbols(*session.snapshot()));
        lower->setVisible(flame->hasCosts());
    });
    QBoxLayout* column = makeColumn(view);
    column->setContentsMargins(8, 8, 8, 8);
    column->addWidget(split(Qt::Vertical, flame, lower, 48));
    return view;
}

} // namespace dwell
