#include "app/gui/timeline/DetailsDrawer.h"

#include "app/gui/base/Strings.h"
#include "app/gui/misses/MissCard.h"
#include "app/gui/timeline/Controls.h"
#include "app/gui/widgets/Widgets.h"
#include "core/operators/spans/SpanStatistics.h"

#include <QBoxLayout>
#include <QLabel>
#include <QToolButton>

namespace dwell::timeline {
namespace {

QString escaped(std::string_view text, qsizetype longest)
{
    const QString line = toLine(text);
    return (line.size() > longest ? line.left(longest / 2) + "…" + line.right(longest / 2) : line)
        .toHtmlEscaped();
}

QString tableOf(std::span<const Fact> facts, const QString& labelStyle)
{
    QString html = "<table cellspacing=0>";
    for (const Fact& fact : facts) {
        html += QString{"<tr><td style='white-space: pre; padding-right: 8px; %1'>%2</td><td "
                        "style='white-space: pre'>%3</td></tr>"}
                    .arg(labelStyle, escaped(fact.label, 40), escaped(fact.value, 80));
    }
    return html + "</table>";
}

QString barOf(const ThreadTimes& times, const Theme& theme)
{
    constexpr double Width = 220;
    QString html = "<table cellspacing=0 cellpadding=0 style='margin-bottom: 3px'><tr>";
    for (const auto& [time, color] :
         {std::pair{times.running, theme.running}, std::pair{times.runnable, theme.runnable},
          std::pair{times.sleeping, theme.sleeping}, std::pair{times.unknown, theme.unknown}}) {
        if (time > 0) {
            html += QString{"<td width=%1 bgcolor=%2 style='font-size: 8px'></td>"}
                        .arg(std::max(qRound(Width * double(time) / double(times.total)), 1))
                        .arg(color.name());
        }
    }
    return html + "</tr></table>";
}

std::vector<Fact> rankOf(Nanos duration, const Distribution& peers)
{
    const std::int64_t place = peers.countIn({duration + 1, Forever}) + 1;
    const double shorter = 100.0 * double(peers.countIn({0, duration})) / double(peers.count());
    const std::string of = " of " + formatCount(peers.count());
    return {{"Rank", place == 1 ? "longest" + of
                                : formatCount(place) + of + ", longer than " +
                                      formatQuantity(std::floor(shorter * 10) / 10, Unit::Percent)},
            {"Of all", "p50 " + formatDuration(double(peers.quantile(500))) + ", p99 " +
                           formatDuration(double(peers.quantile(990)))}};
}

} // namespace

DetailsDrawer::DetailsDrawer(Canvas& canvas, Controls& controls, SessionModel& session, QWidget* parent)
    : QFrame{parent},
      m_canvas{canvas},
      m_title{new QLabel},
      m_facts{new QLabel},
      m_miss{new MissCard{session, Qt::Horizontal}}
{
    setFrameShape(QFrame::StyledPanel);
    for (QLabel* label : {m_title, m_facts}) {
        label->setTextFormat(Qt::RichText);
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    }
    m_title->setWordWrap(true);
    m_facts->setAlignment(Qt::AlignTop);
    // Room for the usual facts, so that the timeline keeps its height from one span to the next.
    m_facts->setMinimumHeight(fontMetrics().lineSpacing() * 4 + 12);

    auto* header = new QHBoxLayout;
    header->addWidget(m_title, 1);
    addButton(*header, "Zoom to it", "F", [&] { controls.fit(); });
    m_parentButton = addButton(*header, "Parent", "Go to the zone around it", [&] { controls.goToParent(); });
    m_timeButton = addButton(*header, "Select its time", "Narrow every view to this range",
                             [&] { controls.selectTime(*canvas.current()); });
    m_kindButton = addButton(*header, "Select its kind", "Select all with this name",
                             [&] { controls.selectKind(*canvas.current()); });
    addButton(*header, "Close", {}, [&] { canvas.setCurrent({}); });

    auto* layout = new QVBoxLayout{this};
    layout->setContentsMargins(10, 2, 4, 2);
    layout->setSpacing(2);
    layout->addLayout(header);
    layout->addWidget(m_miss);
    layout->addWidget(m_facts);
    m_miss->hide();
    connect(m_miss, &MissCard::answered, this, [this] {
        m_miss->setVisible(m_miss->hasMiss());
        showFacts();
        parentWidget()->layout()->activate();
        if (const std::optional<Hit> hit = m_canvas.current(); hit && hit->span && m_miss->hasMiss()) {
            m_canvas.reveal(hit->section, hit->span->lane);
            m_canvas.widenTo(*m_miss->missWindow());
        }
    });
    connect(&m_rankJob, &JobBase::failed, &canvas, &Canvas::failed);
    hide();
}

void DetailsDrawer::present(const SnapshotPtr& snapshot)
{
    const std::optional<Hit>& hit = m_canvas.current();
    m_details = {};
    if (!hit || hit->kind != Hit::Span)
        m_rankJob.cancel();
    m_miss->explain(hit && hit->kind == Hit::Span ? hit->span : std::nullopt);
    if (!hit) {
        hide();
        return;
    }
    m_canvas.guarded([&] { m_details = describe(*snapshot, *hit); });
    m_parentButton->setVisible(std::ranges::count(m_details.facts, "Parent", &Fact::label) > 0);
    m_kindButton->setVisible(isOfAKind(*snapshot, *hit));
    m_timeButton->setVisible(!hit->range.isEmpty());
    if (hit->kind == Hit::Span)
        rank({snapshot, snapshot->track(snapshot->lane(hit->span->lane).track).role, hit->span->event.name},
             hit->range.length());
    showFacts();
    show();
}

void DetailsDrawer::rank(const Kind& kind, Nanos duration)
{
    if (kind == m_kind && !m_peers.isEmpty()) {
        m_rankJob.cancel();
        std::ranges::move(rankOf(duration, m_peers), std::back_inserter(m_details.facts));
        return;
    }
    const auto work = [kind](std::stop_token stop) {
        std::vector<SpanStatistics> found =
            spanStatistics(*kind.data, {.zone = kind.name}, kind.role, std::move(stop));
        return found.empty() ? Distribution{} : std::move(found.front().distribution);
    };
    m_rankJob.restart(work, [this, kind, duration](Distribution peers) {
        m_kind = kind;
        m_peers = std::move(peers);
        if (m_peers.isEmpty())
            return;
        rank(kind, duration);
        showFacts();
    });
}

void DetailsDrawer::showFacts()
{
    constexpr std::size_t FactsPerColumn = 4;
    const Theme& theme = m_canvas.look().theme;
    const QString muted = "color: " + theme.mutedText.name();
    const QString cell = "<td style='padding-right: 28px'>%1</td>";
    const std::span<const Fact> facts = m_details.facts;
    QString html = "<table cellspacing=0><tr>";
    for (std::size_t first = 0; first < facts.size(); first += FactsPerColumn) {
        html +=
            cell.arg(tableOf(facts.subspan(first, std::min(FactsPerColumn, facts.size() - first)), muted));
        if (first == 0 && m_details.times && m_details.times->total > 0 && !m_miss->hasMiss())
            html += cell.arg(barOf(*m_details.times, theme) +
                             tableOf(factsOf(*m_details.times, m_details.isEstimate), muted));
    }
    m_title->setText("<b style='white-space: pre-wrap'>" + escaped(m_details.title, 1000) + "</b>");
    m_facts->setText(html + "</tr></table>");
}

QWidget* addButton(QBoxLayout& layout, const QString& text, const QString& tip,
                   const std::function<void()>& run)
{
    QToolButton* button = makeFlatButton({}, text);
    button->setToolTip(tip);
    QObject::connect(button, &QToolButton::clicked, button, run);
    layout.addWidget(button, 0, Qt::AlignTop);
    return button;
}

QString toolTipOf(const Snapshot& data, const Hit& hit)
{
    Details details = describe(data, hit);
    if (details.times)
        std::ranges::move(factsOf(*details.times, details.isEstimate), std::back_inserter(details.facts));
    QString html =
        "<b style='white-space: pre'>" + escaped(details.title, 120) + "</b>" + tableOf(details.facts, {});
    if (hit.among > 1 && hit.kind == Hit::Sample)
        html += QString{"<i>One of %1 samples here</i>"}.arg(toQString(formatCount(hit.among)));
    else if (hit.among > 1)
        html += QString{"<i>The %1 of %2 here</i>"}.arg(hit.kind == Hit::Message ? "first" : "longest",
                                                        toQString(formatCount(hit.among)));
    return "<qt>" + html + "</qt>";
}

} // namespace dwell::timeline
