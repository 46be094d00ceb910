#include "app/gui/start/StartPage.h"

#include "app/gui/base/Strings.h"
#include "app/gui/compare/SideButton.h"
#include "app/gui/start/AttachForm.h"
#include "app/gui/start/ReadinessList.h"
#include "app/gui/start/RecentList.h"
#include "app/gui/widgets/Widgets.h"
#include "core/base/Installation.h"
#include "core/base/Text.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QTabBar>

namespace dwell {
namespace {

QWidget* makeOffer(const QString& title, const QString& text, QPushButton* button)
{
    auto* card = new QFrame;
    QBoxLayout* column = makeCard(*card);
    QBoxLayout* top = makeRow();
    top->addWidget(makeLabel(title, "heading"), 1);
    top->addWidget(button);
    column->addLayout(top);
    column->addWidget(makeParagraph(text, "muted"));
    return card;
}

} // namespace

StartPage::StartPage()
    : m_tabs{new QTabBar}, m_launch{new LaunchForm}, m_attach{new AttachForm}, m_recent{new RecentList}
{
    auto* forms = new QFrame;
    QBoxLayout* formColumn = makeCard(*forms);
    formColumn->setSpacing(0);
    formColumn->addWidget(m_tabs);
    m_tabs->setExpanding(false);
    m_tabs->setAccessibleName("What to record");
    m_tabs->addTab("Launch a program");
    m_tabs->addTab("Attach to a process");
    for (RecordForm* each : std::array<RecordForm*, 2>{m_launch, m_attach}) {
        formColumn->addWidget(each);
        connect(each, &RecordForm::submitted, this, &StartPage::recordRequested);
    }
    m_attach->hide();
    connect(m_tabs, &QTabBar::currentChanged, this, [this](int index) {
        m_launch->setVisible(index == 0);
        m_attach->setVisible(index == 1);
        form().setFocus();
    });

    auto* open = new QPushButton{"Open…"};
    connect(open, &QPushButton::clicked, this, &StartPage::browseRequested);
    auto* example = new QPushButton{"Record It"};
    connect(example, &QPushButton::clicked, this,
            [this] { emit recordRequested({toQString(toShellWords(std::array{examplePath()}))}); });

    m_recent->setMinimumHeight(150);
    m_recent->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Ignored);
    QBoxLayout* main = makeColumn(nullptr, 12);
    main->addWidget(forms);
    main->addWidget(m_recent, 1);
    QBoxLayout* side = makeColumn(nullptr, 12);
    side->addWidget(
        makeOffer("Open a session or trace",
                  "Or drop it on this window: .dwell, trace.dat, systrace, Perfetto, perf and more.", open));
    side->addWidget(makeCompareOffer());
    side->addWidget(makeOffer("Try the example",
                              "Three seconds of a radio's slot loop, with a few missed deadlines to explain.",
                              example));
    side->addWidget(makeReadinessList(), 1);

    auto* content = new QWidget;
    QBoxLayout* columns = makeRow(content, 12);
    columns->setContentsMargins(12, 12, 12, 12);
    columns->addLayout(main, 2);
    columns->addLayout(side, 1);
    makeColumn(this)->addWidget(makeScrolling(content));
}

QWidget* StartPage::makeCompareOffer()
{
    auto* compare = new QPushButton{"Compare"};
    compare->setEnabled(false);
    QWidget* card =
        makeOffer("Compare two sessions", "Or two folders of repeated runs, for a verdict.", compare);
    const BySide<SideButton*> buttons{new SideButton{BaseSide}, new SideButton{CandidateSide}};
    QBoxLayout* row = makeRow();
    for (SideButton* button : buttons) {
        button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        row->addWidget(button);
        connect(button, &SideButton::chosen, this, [=](const SidePaths& paths) {
            button->setPaths(paths);
            compare->setEnabled(!buttons[BaseSide]->paths().empty() &&
                                !buttons[CandidateSide]->paths().empty());
        });
    }
    static_cast<QBoxLayout*>(card->layout())->addLayout(row);
    connect(compare, &QPushButton::clicked, this, [this, buttons] {
        emit compareRequested({buttons[BaseSide]->paths(), buttons[CandidateSide]->paths()});
    });
    connect(m_recent, &RecentList::compareRequested, this, &StartPage::compareRequested);
    return card;
}

RecordForm& StartPage::form() const
{
    return m_tabs->currentIndex() == 0 ? static_cast<RecordForm&>(*m_launch) : *m_attach;
}

void StartPage::showEvent(QShowEvent*)
{
    form().setFocus();
}

void StartPage::submit()
{
    form().submit();
}

void StartPage::propose(const RecordRequest& request)
{
    m_tabs->setCurrentIndex(request.pid ? 1 : 0);
    request.pid ? m_attach->search(request.command) : m_launch->fill(request);
}

void StartPage::showFailure(const RecordRequest& request, const QString& message)
{
    m_tabs->setCurrentIndex(request.pid ? 1 : 0);
    form().showProblem(message);
}

} // namespace dwell
