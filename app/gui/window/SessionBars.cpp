#include "app/gui/window/SessionBars.h"

#include "app/gui/base/Strings.h"
#include "app/gui/recording/OpenSession.h"
#include "app/gui/recording/SessionFiles.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Widgets.h"
#include "core/analyses/Caveats.h"
#include "core/analyses/Scope.h"
#include "core/model/ImportedWakeUps.h"

#include <QBoxLayout>
#include <QToolButton>

namespace dwell {
namespace {

using PartCopier = void(Selection& to, const Selection& from);

template <auto Part>
void copyPart(Selection& to, const Selection& from)
{
    to.*Part = from.*Part;
}

constexpr std::array<PartCopier*, 8> Parts{copyPart<&Selection::range>,      copyPart<&Selection::threads>,
                                           copyPart<&Selection::zone>,       copyPart<&Selection::tag>,
                                           copyPart<&Selection::durations>,  copyPart<&Selection::deadline>,
                                           copyPart<&Selection::timeliness>, copyPart<&Selection::function>};

QString describeDetail(const Snapshot& snapshot)
{
    std::optional<Source> best;
    for (const Track& track : snapshot.catalog().tracks) {
        if (track.role == Role::Running || track.role == Role::Runnable)
            best = std::max(best, std::optional{track.source});
    }
    if (!best)
        return "No thread states";
    if (best == Source::Import)
        best = hasImportedWakeUps(snapshot.info()) ? Source::Tracepoints : Source::Switches;
    return best == Source::Tracepoints ? "Exact states and wake-ups"
           : best == Source::Switches  ? "Exact states"
                                       : "Polled states";
}

// In a short recording the time is nearly all spent before and after it, and no share of its length.
std::string describeOverhead(Nanos cpu, Nanos length)
{
    return length < 2 * Second
               ? formatDuration(double(cpu)) + " of CPU"
               : formatQuantity(100 * double(cpu) / double(length), Unit::Percent) + " of a core";
}

} // namespace

FilterChips::FilterChips()
{
    QBoxLayout* row = makeRow(this, 6);
    row->setContentsMargins(6, 0, 0, 0);
    for (PartCopier* copy : Parts) {
        auto* chip = m_chips.emplace_back(new QToolButton);
        setStyleRole(*chip, "chip");
        chip->setIcon(icon("close"));
        chip->setIconSize({12, 12});
        chip->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        chip->setFocusPolicy(Qt::TabFocus);
        chip->setMinimumWidth(40);
        row->addWidget(chip);
        connect(chip, &QToolButton::clicked, this, [this, copy] {
            Selection selection = m_model->selection();
            copy(selection, {});
            m_model->select(std::move(selection));
        });
    }
    row->addStretch();
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
}

void FilterChips::showFiltersOf(SessionModel* model)
{
    m_model = model;
    for (std::size_t index = 0; index < Parts.size(); ++index) {
        Selection part;
        if (model)
            Parts[index](part, model->selection());
        m_chips[index]->setVisible(part != Selection{});
        if (part == Selection{})
            continue;
        // Every scope begins with its range.
        QString text = toLine(describeScope(*model->snapshot(), part));
        text = part.function ? toLine(describeFunction(*model->snapshot(), *part.function))
               : part.range  ? text
                             : text.section(", ", 1);
        m_chips[index]->setText(toMenuText(fontMetrics().elidedText(text, Qt::ElideMiddle, 220)));
        m_chips[index]->setToolTip(toRichText("Remove from the selection: " + text));
    }
}

SessionStatus::SessionStatus()
{
    makeRow(this, 4);
    m_state = addField("state", {});
    m_detail = addField("detail", "How closely thread states were recorded. Summary, Sources says why.");
    m_lost = addField("lost", "Events that a source could not deliver. Their stretches are hatched.");
    m_overhead = addField("overhead", "The recorder's own CPU time, with its start and end");
    m_size = addField("size", {});
}

QLabel* SessionStatus::addField(const char* name, const QString& explanation)
{
    QLabel* label = makeLabel({});
    label->setObjectName(name);
    label->setToolTip(explanation);
    layout()->addWidget(label);
    return label;
}

void SessionStatus::showStatusOf(const OpenSession* session)
{
    setVisible(session && session->model());
    if (isHidden())
        return;
    const Snapshot& snapshot = *session->model()->snapshot();
    m_state->setText(describeState(*session));
    m_detail->setText(describeDetail(snapshot));

    const std::int64_t lost = lostEvents(snapshot, {});
    const bool hasUncountedLoss = std::ranges::any_of(snapshot.catalog().gaps, [](const Gap& gap) {
        return gap.reason != GapReason::NotObserved || gap.source == Source::Import;
    });
    m_lost->setText(lost > 0           ? toQString(countOf(lost, "event") + " lost")
                    : hasUncountedLoss ? "Some events lost"
                                       : "No events lost");
    QFont font = this->font();
    font.setBold(lost > 0 || hasUncountedLoss);
    m_lost->setFont(font);

    const std::optional<Nanos> cpu = snapshot.range().isEmpty() ? std::nullopt : snapshot.info().recorderCpu;
    m_overhead->setVisible(cpu.has_value());
    if (cpu)
        m_overhead->setText(toQString("Recorder " + describeOverhead(*cpu, snapshot.range().length())));
    m_size->setText(toQString(formatBytes(double(session->byteSize()))));
    m_size->setToolTip(toRichText(toLine(session->path())));
}

QString describeState(const OpenSession& session)
{
    if (!session.model() && !session.progress().isEmpty())
        return session.isStopping() ? "Stopping" : "Recording remotely";
    if (!session.model())
        return session.request() ? "Starting" : session.import() ? "Importing" : "Opening";
    const Snapshot& snapshot = *session.model()->snapshot();
    const char* state = session.isStopping()                              ? "Stopping"
                        : session.isRecording()                           ? "Recording"
                        : session.isSaving()                              ? "Saving"
                        : snapshot.info().state != SessionState::Complete ? "Incomplete"
                        : isUnsaved(session.path())                       ? "Unsaved"
                                                                          : "Saved";
    return toQString(state + (", " + formatDuration(double(snapshot.range().length()))));
}

} // namespace dwell
