#include "app/gui/misses/OverviewStrip.h"

#include "app/gui/base/Strings.h"
#include "app/gui/base/Theme.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Chooser.h"
#include "app/gui/widgets/Dialogs.h"
#include "app/gui/widgets/Widgets.h"
#include "core/base/Error.h"
#include "core/operators/spans/LateSpans.h"
#include "core/operators/spans/SpanStatistics.h"

#include <QEvent>
#include <QGridLayout>
#include <QLineEdit>
#include <QToolButton>
#include <QToolTip>

namespace dwell {
namespace {

// More than most screens have pixels. Wider ones get wider bars.
constexpr std::size_t ColumnCount = 2400;

// Frames are how a program says what it repeats.
std::optional<NameId> leadingFrame(const Snapshot& data)
{
    std::optional<NameId> name;
    std::int64_t most = 19;
    for (const TrackId track : data.tracksWith(Role::Frames)) {
        for (const LaneId lane : data.lanesOf(track)) {
            if (const std::int64_t count = data.lane(lane).total.count; count > most)
                std::tie(name, most) = std::pair{data.track(track).name, count};
        }
    }
    return name;
}

} // namespace

OverviewStrip::OverviewStrip(SessionModel& session)
    : m_session{session},
      m_content{new QWidget},
      m_name{new ElidedLabel{"heading"}},
      m_count{makeLabel({})},
      m_deadline{makeField("deadline", "like 1ms", "Deadline")},
      m_bars{new OverviewBars{session}}
{
    m_name->setObjectName("overviewName");
    m_count->setObjectName("lateCount");
    m_name->setMaximumWidth(fontMetrics().averageCharWidth() * 22);
    m_deadline->setFixedWidth(fontMetrics().averageCharWidth() * 16);
    m_deadline->setToolTip(
        "A limit such as 1ms, or a limit and a period such as 800us/1ms. It is saved in the session.");
    QBoxLayout* heading = makeRow(nullptr, 2);
    heading->addWidget(m_name);
    QToolButton* choose =
        makeIconButton(icon("down", &Theme::mutedText), "Follow another zone, frame or request");
    choose->setIconSize({12, 12});
    choose->setFixedSize(18, 18);
    connect(choose, &QToolButton::clicked, this, &OverviewStrip::offerNames);
    heading->addWidget(choose);
    heading->addWidget(m_count, 1);
    auto* grid = new QGridLayout{m_content};
    grid->setContentsMargins(8, 2, 8, 4);
    grid->setVerticalSpacing(1);
    grid->addLayout(heading, 0, 0, 1, 2);
    grid->addWidget(makeLabel("Deadline", "muted"), 1, 0);
    grid->addWidget(m_deadline, 1, 1, Qt::AlignLeft);
    grid->addWidget(m_bars, 0, 2, 2, 1);
    grid->setColumnStretch(2, 1);
    makeColumn(this, 0)->addWidget(m_content);
    m_content->hide();
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);

    connect(&session, &SessionModel::snapshotChanged, this, &OverviewStrip::refresh);
    connect(&session, &SessionModel::selectionChanged, this, &OverviewStrip::refresh);
    connect(m_deadline, &QLineEdit::editingFinished, this, &OverviewStrip::takeDeadline);
    // After Enter, N must find the next miss and not be typed.
    connect(
        m_deadline, &QLineEdit::returnPressed, this,
        [this] {
            if (!m_deadline->isModified())
                m_deadline->clearFocus();
        },
        Qt::QueuedConnection);
}

void OverviewStrip::refresh()
{
    const Selection& chosen = m_session.selection();
    const SnapshotPtr snapshot = m_session.snapshot();
    std::optional<NameId> name = chosen.zone ? chosen.zone : m_followed;
    if (!name && snapshot->info().deadlines.empty() && chosen.threads.empty() && !chosen.tag &&
        !chosen.deadline)
        name = leadingFrame(*snapshot);
    const Question next{
        {.threads = chosen.threads, .zone = name, .tag = chosen.tag, .deadline = chosen.deadline},
        snapshot->range(),
        snapshot->info().deadlines};
    const bool isOnlyNewerData =
        m_asked && m_asked->selection == next.selection && m_asked->deadlines == next.deadlines;
    if (!isVisible() || next == m_asked || (isOnlyNewerData && (m_job.isBusy() || m_pace.isResting())))
        return;
    m_asked = next;
    m_pace.beginWork();
    m_job.restart(
        [snapshot, selection = next.selection](const std::stop_token& stop) {
            const SpanTrend trend = trendOf(snapshot->afresh(), selection, ColumnCount, stop);
            // Choosing a thread or a metric without spans must not make the views jump.
            return trend.columns.empty() && selection != Selection{}
                       ? trendOf(snapshot->afresh(), {}, ColumnCount, stop)
                       : trend;
        },
        [this](SpanTrend trend) {
            m_pace.endWork();
            m_bars->setTrend(std::move(trend));
            present();
        });
}

void OverviewStrip::present()
{
    const SpanTrend& trend = m_bars->trend();
    m_content->setVisible(!trend.columns.empty());
    m_name->setText(toLine(m_session.snapshot()->name(trend.name)));
    m_count->setText(
        toQString(trend.deadline ? formatCount(trend.lateCount) + " of " + formatCount(trend.count) + " late"
                                 : countOf(trend.count, "time")));
    const Theme theme = Theme::of(palette());
    m_count->setStyleSheet("color: " + (trend.lateCount > 0 ? theme.late : theme.mutedText).name());
    if (!m_deadline->isModified())
        m_deadline->setText(trend.deadline ? toQString(toText(*trend.deadline)) : QString{});
}

void OverviewStrip::takeDeadline()
{
    if (!m_deadline->isModified())
        return;
    try {
        const std::string text = m_deadline->text().trimmed().toStdString();
        const std::optional<Deadline> deadline =
            text.empty() ? std::nullopt : std::optional{parseDeadline(text)};
        m_deadline->setModified(false);
        m_session.edit([name = m_bars->trend().name, deadline](SessionInfo& info) {
            if (deadline)
                info.deadlines[name] = *deadline;
            else
                info.deadlines.erase(name);
        });
        if (deadline)
            emit deadlineTyped({m_session.snapshot()->name(m_bars->trend().name), *deadline});
        Selection selection = m_session.selection();
        selection.deadline.reset();
        m_session.select(std::move(selection));
    } catch (const Error& error) {
        QToolTip::showText(m_deadline->mapToGlobal(m_deadline->rect().bottomLeft()),
                           toRichText(toSentence(toLine(error.what()))), m_deadline);
    }
}

void OverviewStrip::offerNames()
{
    using Names = std::vector<std::pair<NameId, QString>>;
    m_namesJob.restart(
        [data = m_session.snapshot()](const std::stop_token& stop) {
            Names names;
            for (const auto& [role, kind] :
                 {std::pair{Role::Frames, "frame"}, {Role::Zones, "zone"}, {Role::Requests, "request"}}) {
                for (const SpanStatistics& spans : statisticsOf(*data, {}, role, stop))
                    names.emplace_back(spans.name, toQString(countOf(spans.distribution.count(), kind)));
            }
            return names;
        },
        [this](const Names& names) {
            std::vector<ChooserEntry> entries;
            for (const auto& [name, count] : names)
                entries.push_back(
                    {toLine(m_session.snapshot()->name(name)), count, [this, id = name] { follow(id); }});
            offerChoice(*this, "Find a zone, frame or request to follow", std::move(entries));
        });
}

void OverviewStrip::follow(NameId name)
{
    m_followed = name;
    if (Selection selection = m_session.selection(); selection.zone) {
        selection.zone = name;
        selection.durations.reset();
        m_session.select(std::move(selection));
    }
    refresh();
}

void OverviewStrip::showEvent(QShowEvent*)
{
    refresh();
}

void OverviewStrip::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        present();
}

} // namespace dwell
