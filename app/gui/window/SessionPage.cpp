#include "app/gui/window/SessionPage.h"

#include "app/gui/base/Strings.h"
#include "app/gui/compare/CompareView.h"
#include "app/gui/exports/SessionExports.h"
#include "app/gui/misses/OverviewStrip.h"
#include "app/gui/recording/TraceImport.h"
#include "app/gui/timeline/Canvas.h"
#include "app/gui/timeline/TimelineView.h"
#include "app/gui/views/ExportMenu.h"
#include "app/gui/views/Views.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/History.h"
#include "app/gui/widgets/Widgets.h"
#include "app/gui/workspace/Workspace.h"

#include <QBoxLayout>
#include <QPlainTextEdit>
#include <QProgressBar>
#include <QScrollBar>
#include <QSplitter>
#include <QTabBar>
#include <QTabWidget>
#include <QToolButton>

namespace dwell {

SessionPage::SessionPage(std::unique_ptr<OpenSession> session)
    : m_session{std::move(session)},
      m_column{makeColumn(this, 0)},
      m_warning{makeParagraph({}, "warning")},
      m_waiting{new Notice},
      m_history{new History{*this}}
{
    m_warning->setObjectName("warning");
    m_waiting->setText(m_session->request() ? "Starting the recording…" : "Opening…");
    m_column->addWidget(m_warning);
    m_column->addWidget(m_waiting, 1);
    m_warning->hide();
    if (m_session->import())
        addImportProgress();
    if (m_session->request() && !remoteOf(*m_session->request()).host.empty())
        addRemoteProgress();
    else if (m_session->request() && m_session->request()->wantsMoreDetail)
        m_waiting->setText("Waiting for an administrator's password…");
    connect(m_session.get(), &OpenSession::opened, this, &SessionPage::addViews);
    connect(m_session.get(), &OpenSession::changed, this, &SessionPage::showState);
}

SessionPage::~SessionPage()
{
    // The views refer to the session's model, which would otherwise go first.
    delete m_overview;
    if (m_tabs)
        m_tabs->disconnect(this);
    delete m_tabs;
}

void SessionPage::addImportProgress()
{
    m_waiting->setText("Importing " + toLine(m_session->tracePath()) + "…");
    m_waiting->setButton("Cancel", [this] { m_session->cancelImport(); });
    auto* bar = new QProgressBar;
    bar->setObjectName("progress");
    bar->setFixedWidth(fontMetrics().averageCharWidth() * 60);
    bar->setMaximum(0);
    auto* column = static_cast<QBoxLayout*>(m_waiting->layout());
    column->insertWidget(column->count() - 2, bar, 0, Qt::AlignHCenter);
    connect(m_session->import(), &TraceImport::progressed, bar, [this, bar] {
        const std::optional<int> percent = m_session->import()->percent();
        bar->setMaximum(percent ? 100 : 0);
        bar->setValue(percent.value_or(0));
    });
}

void SessionPage::addRemoteProgress()
{
    m_waiting->setObjectName("remote");
    m_waiting->setText("Connecting to " + m_session->request()->host.trimmed() + "…");
    QLabel* printed = makeLabel({}, "muted");
    printed->setObjectName("printed");
    printed->setFont(fixedFont());
    printed->setFixedSize(printed->fontMetrics().averageCharWidth() * 80,
                          printed->fontMetrics().lineSpacing() * 8);
    printed->setAlignment(Qt::AlignTop);
    auto* column = static_cast<QBoxLayout*>(m_waiting->layout());
    column->insertWidget(column->count() - 1, printed, 0, Qt::AlignHCenter);
    connect(m_session.get(), &OpenSession::changed, this, [this, printed] {
        printed->setText(m_session->output().section('\n', -8));
        if (QString text = m_session->progress(); !text.isEmpty())
            m_waiting->setText(text.replace(0, 1, text.front().toUpper()) +
                               "\nThe session opens here when the recording ends.");
    });
}

void SessionPage::addViews()
{
    SessionModel& model = *m_session->model();
    m_overview = new OverviewStrip{model};
    m_tabs = new QTabWidget;
    m_tabs->setObjectName("views");
    for (const ViewKind& kind : Views) {
        QWidget* view = kind.make(model);
        view->setAccessibleName(kind.title);
        m_tabs->setTabToolTip(m_tabs->addTab(view, kind.title),
                              QString{"%1 (%2)"}.arg(kind.question, kind.key));
    }
    m_tabs->findChild<CompareView*>()->attach(*m_session);
    m_tabs->setCornerWidget(makeCorner());
    addOutput();
    m_waiting->hide();
    m_column->addWidget(m_overview);
    m_column->addWidget(m_splitter, 1);

    m_workspace = std::make_unique<Workspace>(model, *m_tabs);
    if (m_session->request())
        showView(m_session->request()->view);
    m_workspace->restore(m_session->path());
    keepHistory();
    linkOverview();
}

void SessionPage::keepHistory()
{
    connect(m_tabs, &QTabWidget::currentChanged, this,
            [this, before = m_tabs->currentIndex()](int index) mutable {
                History::record(*this, [this, view = std::exchange(before, index)]() mutable {
                    m_tabs->setCurrentIndex(std::exchange(view, m_tabs->currentIndex()));
                });
                // Its keys work at once, unless the user is typing a search or walking through the tabs.
                const QWidget* focus = window()->focusWidget();
                if (m_tabs->currentWidget() == timeline() && focus != m_tabs->tabBar() &&
                    (!focus || focus->objectName() != "search"))
                    timeline()->setFocus();
            });
    connect(m_session->model(), &SessionModel::timelineRequested, this, [this] {
        if (m_tabs->currentWidget() == timeline())
            return;
        reveal(*timeline());
        m_history->joinNext();
    });
}

void SessionPage::linkOverview()
{
    const timeline::Canvas* canvas = &timeline()->canvas();
    const auto showPlace = [this, canvas] {
        const bool isInFront = m_tabs->currentWidget()->isAncestorOf(canvas);
        m_overview->bars().setPlace(
            isInFront ? std::optional{canvas->navigator().view()} : std::nullopt,
            isInFront && canvas->current() ? std::optional{canvas->current()->range.begin} : std::nullopt);
    };
    connect(canvas, &timeline::Canvas::viewChanged, m_overview, showPlace);
    connect(canvas, &timeline::Canvas::currentChanged, m_overview, showPlace);
    connect(m_tabs, &QTabWidget::currentChanged, m_overview, showPlace);
    showPlace();

    // Run Again keeps it. The last deadline for a name counts.
    connect(m_overview, &OverviewStrip::deadlineTyped, this, [this](const NamedDeadline& typed) {
        std::optional<RecordRequest> request = m_session->request();
        if (!request)
            return;
        request->addDeadline(typed);
        m_session->amend(std::move(request), m_session->output());
    });
}

void SessionPage::addOutput()
{
    m_output = new QPlainTextEdit;
    m_output->setObjectName("output");
    m_output->setAccessibleName("Output");
    m_output->setReadOnly(true);
    m_output->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_output->setFont(fixedFont());
    m_output->setPlaceholderText("The program's output appears here.");
    setStyleRole(*m_output, "output");

    connect(m_outputButton, &QToolButton::toggled, m_output, &QWidget::setVisible);

    m_splitter = split(Qt::Vertical, m_tabs, m_output, 90);
    m_splitter->setHandleWidth(1);
    m_output->setMinimumHeight(m_output->fontMetrics().height() * 2);
    connect(m_splitter, &QSplitter::splitterMoved, this, [this] { m_isOutputSizedByUser = true; });
    m_output->hide();
}

QWidget* SessionPage::makeCorner()
{
    m_outputButton = makeFlatButton({}, "Output");
    m_outputButton->setCheckable(true);
    m_outputButton->setToolTip("Show what the program printed");

    QToolButton* exportButton = makeFlatButton(icon("export"), "Export");
    auto* exports = new QMenu{exportButton};
    exportButton->setObjectName("export");
    exportButton->setMenu(exports);
    exportButton->setPopupMode(QToolButton::InstantPopup);
    connect(exports, &QMenu::aboutToShow, this, [this, exports] { listExports(*exports); });

    auto* corner = new QWidget;
    QBoxLayout* buttons = makeRow(corner, 4);
    buttons->setContentsMargins(0, 0, 8, 3);
    buttons->addWidget(m_outputButton);
    buttons->addWidget(exportButton);
    return corner;
}

void SessionPage::showState()
{
    m_warning->setText(m_session->warning());
    m_warning->setVisible(!m_warning->text().isEmpty());
    if (!m_tabs)
        return;

    const QString& output = m_session->output();
    m_outputButton->setVisible(!output.isEmpty() || (m_session->request() && !m_session->request()->pid));
    // While it is being read or copied, the text holds still.
    QScrollBar* bar = m_output->verticalScrollBar();
    const bool isInUse =
        m_output->isVisible() && (bar->value() < bar->maximum() || m_output->textCursor().hasSelection());
    if (output == m_shownOutput || (isInUse && m_session->isRecording()))
        return;
    if (m_shownOutput.isEmpty() && (m_session->request() || m_session->isRecording()))
        m_outputButton->setChecked(true);
    m_shownOutput = output;
    m_output->setPlainText(output);
    if (!m_isOutputSizedByUser) {
        const int wanted = (std::min(m_output->blockCount(), 6) + 1) * m_output->fontMetrics().lineSpacing();
        m_splitter->setSizes({height() - wanted, wanted});
    }
    m_output->moveCursor(QTextCursor::End);
    m_output->moveCursor(QTextCursor::StartOfLine);
    bar->setValue(bar->maximum());
}

TimelineView* SessionPage::timeline() const
{
    return findChild<TimelineView*>();
}

CompareView* SessionPage::compareView() const
{
    return findChild<CompareView*>();
}

void SessionPage::showView(const QString& title)
{
    for (int index = 0; m_tabs && index < m_tabs->count(); ++index) {
        if (m_tabs->tabText(index) == title)
            m_tabs->setCurrentIndex(index);
    }
}

QString SessionPage::viewTitle() const
{
    return m_tabs->tabText(m_tabs->currentIndex());
}

void SessionPage::rememberWorkspace() const
{
    if (m_workspace)
        m_workspace->remember(m_session->path());
}

void SessionPage::listExports(QMenu& menu) const
{
    menu.clear();
    QList<ExportMenu*> exports =
        m_tabs ? m_tabs->currentWidget()->findChildren<ExportMenu*>() : QList<ExportMenu*>{};
    exports.removeIf([](const ExportMenu* each) { return !each->parentWidget()->isVisible(); });
    std::ranges::sort(exports, {}, [this](const ExportMenu* each) {
        const QPoint corner = each->parentWidget()->mapTo(this, QPoint{});
        return std::pair{corner.y(), corner.x()};
    });
    if (exports.isEmpty())
        menu.addAction("Nothing to export in this view")->setEnabled(false);
    for (ExportMenu* each : exports)
        exports.size() == 1 ? menu.addActions(each->actions()) : menu.addAction(each->menuAction());
    if (m_tabs)
        addSessionExports(menu, *m_tabs, *m_session->model(), m_session->path());
}

void SessionPage::mousePressEvent(QMouseEvent* event)
{
    if (event->button() == Qt::BackButton)
        m_history->goBack();
    else if (event->button() == Qt::ForwardButton)
        m_history->goForward();
}

void SessionPage::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Escape && m_tabs)
        m_session->model()->select({});
    else
        QWidget::keyPressEvent(event);
}

} // namespace dwell
