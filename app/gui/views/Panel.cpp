#include "app/gui/views/Panel.h"

#include "app/gui/base/Strings.h"
#include "app/gui/views/ExportMenu.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Dialogs.h"
#include "app/gui/widgets/Widgets.h"

#include <QBoxLayout>
#include <QContextMenuEvent>
#include <QToolButton>

namespace dwell {
namespace {

// The selected function narrows nothing, so a panel gets it only if its focus adds it.
Selection filtersOf(Selection selection)
{
    selection.function.reset();
    return selection;
}

} // namespace

Panel::Panel(SessionModel& session, std::string_view name, const QString& title)
    : m_session{session},
      m_title{new ElidedLabel{"heading"}},
      m_scope{new ElidedLabel{"muted"}},
      m_cancel{makeFlatButton(icon("close", &Theme::mutedText), "Working…")},
      m_export{makeIconButton(icon("export", &Theme::mutedText), "Export")},
      m_header{makeRow()},
      m_column{makeCard(*this)},
      m_notice{new Notice},
      m_footnote{new Footnote}
{
    setObjectName(toQString(name));
    setAccessibleName(title);
    m_title->setText(title);
    m_scope->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_cancel->setToolTip("Cancel");
    m_export->setAccessibleName("Export " + title);
    m_export->setPopupMode(QToolButton::InstantPopup);
    m_header->addWidget(m_title);
    m_header->addWidget(m_scope, 1);
    m_header->addWidget(m_cancel);
    m_header->addWidget(m_export);
    m_column->addLayout(m_header);
    m_column->addWidget(m_notice, 1);
    m_column->addWidget(m_footnote);
    m_cancel->hide();

    m_patience.setSingleShot(true);
    connect(&session, &SessionModel::snapshotChanged, this, &Panel::refresh);
    connect(&session, &SessionModel::selectionChanged, this, &Panel::refresh);
    connect(&m_patience, &QTimer::timeout, m_cancel, &QWidget::show);
    connect(m_cancel, &QToolButton::clicked, this, [this] { abandon("Cancelled."); });
    connect(&m_job, &JobBase::failed, this, [this](const QString& message) { abandon(toSentence(message)); });
    connect(&m_job, &JobBase::busyChanged, this, [this] {
        m_patience.stop();
        m_cancel->hide();
    });
}

void Panel::addControl(QWidget* control)
{
    m_header->insertWidget(m_header->indexOf(m_export), control);
    followLayoutWithTab(*this);
}

void Panel::setContent(QWidget* content, ExportMenu* exports)
{
    m_content = content;
    if (content->accessibleName().isEmpty())
        content->setAccessibleName(accessibleName());
    m_column->insertWidget(1, content, 1);
    m_export->setMenu(exports);
    followLayoutWithTab(*this);
    showNotice({}, {}, {});
}

std::optional<Panel::Question> Panel::question() const
{
    const Selection filters = filtersOf(m_session.selection());
    const auto selection = m_focus ? m_focus(filters) : filters;
    return selection ? std::optional{Question{m_session.snapshot(), *selection}} : std::nullopt;
}

bool Panel::isCurrent() const
{
    return m_answered && m_answered == question();
}

void Panel::refresh()
{
    const std::optional<Question> next = isVisible() ? question() : std::nullopt;
    if (!next || next == m_asked)
        return;
    const bool isOnlyNewerData = m_asked && m_asked->selection == next->selection && m_session.isRecording();
    if (isOnlyNewerData && (m_job.isBusy() || m_pace.isResting()))
        return;

    m_asked = next;
    m_pace.beginWork();
    m_job.restart([run = work(), asked = *next](
                      std::stop_token stop) { return run(asked.data->afresh(), asked.selection, stop); },
                  [this](const Presentation& present) {
                      m_pace.endWork();
                      m_answered = m_asked;
                      present();
                      emit answered();
                  });
    if (!isOnlyNewerData)
        m_patience.start(400);
}

void Panel::invalidate()
{
    m_job.cancel();
    m_asked.reset();
    m_answered.reset();
    refresh();
}

void Panel::abandon(const QString& why)
{
    m_job.cancel();
    m_answered.reset();
    m_scope->clear();
    setFootnote({});
    showNotice(why, "Try Again", [this] {
        showNotice({}, {}, {});
        invalidate();
    });
}

QString Panel::scope() const
{
    return m_scope->text();
}

void Panel::setHeading(const QString& title, const QString& scope)
{
    if (!title.isEmpty())
        m_title->setText(title);
    m_scope->setText(scope);
}

void Panel::showContent()
{
    m_notice->hide();
    m_content->show();
    m_export->setEnabled(true);
    m_export->menu()->menuAction()->setEnabled(true);
}

void Panel::showEmpty(const QString& reason)
{
    const bool isFiltered =
        filtersOf(m_session.selection()) != Selection{} && m_answered->selection != Selection{};
    showNotice(reason, isFiltered ? "Clear the Selection" : "", [this] { m_session.select({}); });
}

void Panel::showNotice(const QString& text, const QString& button, std::function<void()> action)
{
    m_notice->setText(text);
    m_notice->setButton(button, std::move(action));
    m_content->hide();
    m_notice->show();
    m_export->setEnabled(false);
    m_export->menu()->menuAction()->setEnabled(false);
}

void Panel::setFootnote(const QString& text)
{
    m_footnote->setText(text);
}

void Panel::showEvent(QShowEvent*)
{
    refresh();
}

void Panel::hideEvent(QHideEvent*)
{
    if (!m_job.isBusy())
        return;
    m_job.cancel();
    m_asked.reset();
}

void Panel::contextMenuEvent(QContextMenuEvent* event)
{
    if (m_export->isEnabled())
        m_export->menu()->popup(event->globalPos());
}

} // namespace dwell
