#include "app/gui/start/RecentList.h"

#include "app/gui/base/Strings.h"
#include "app/gui/recording/SessionFiles.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Dialogs.h"
#include "app/gui/widgets/Widgets.h"
#include "core/base/Error.h"
#include "core/model/Imports.h"
#include "storage/compare/RunFolders.h"
#include "storage/session/SessionReader.h"

#include <QAction>
#include <QBoxLayout>
#include <QDateTime>
#include <QFileInfo>
#include <QHeaderView>
#include <QToolButton>
#include <QTreeWidget>

namespace dwell {
namespace {

enum RecentColumn { Title, State, Date, Build, Duration, Tail, MissCount, Size };
enum { PathRole = Qt::UserRole, IsRecordingRole, VersionRole };

std::string pathOf(const QTreeWidgetItem& item)
{
    return item.data(Title, PathRole).toString().toStdString();
}

} // namespace

struct RecentList::Entry {
    QString path;
    QString state;
    QString description;
    QDateTime date;
    std::optional<Nanos> duration;
    std::int64_t byteSize = 0;
    bool isRecording = false;

    static Entry of(const QString& path)
    {
        const QFileInfo file{path};
        Entry entry{path,       isUnsaved(path.toStdString()) ? "Unsaved" : "", {}, file.lastModified(), {},
                    file.size()};
        try {
            const std::vector<std::string> runs = sessionsOf({path.toStdString()});
            const SessionReader reader{runs.front()};
            const SessionInfo info = reader.snapshot()->info();
            const auto trace = info.facts.find(TraceFact);
            entry.description =
                toLine(trace == info.facts.end() ? info.command : "Imported from " + trace->second).left(500);
            entry.duration = info.range.length();
            entry.byteSize = reader.byteSize();
            entry.isRecording = info.state == SessionState::Recording;
            if (info.wallClockStart != 0)
                entry.date = QDateTime::fromMSecsSinceEpoch(info.wallClockStart / Millisecond);
            if (file.isDir())
                entry.state = toQString(countOf(std::ssize(runs), "run"));
            for (const std::string& run : std::span{runs}.subspan(1))
                entry.byteSize += QFileInfo{toQString(run)}.size();
            if (entry.isRecording)
                entry.state = "Recording";
            if (info.state == SessionState::Interrupted)
                entry.state += entry.state.isEmpty() ? "Incomplete" : ", incomplete";
        } catch (const Error& error) {
            entry.state = "Unreadable";
            entry.description = toLine(error.what());
        }
        return entry;
    }
};

RecentList::RecentList()
    : m_list{new QTreeWidget},
      m_empty{makeParagraph("Sessions that you record or open will be listed here.", "muted")},
      m_compare{makeFlatButton({}, "Compare Ticked")},
      m_star{makeFlatButton(icon("star-outline"), "Baseline")},
      m_remove{makeFlatButton({}, {})}
{
    setStyleRole(*m_list, "plain");
    m_list->setObjectName("recent");
    m_list->setAccessibleName("Recent sessions");
    m_list->setHeaderLabels({"Name", "", "Recorded", "Build", "Duration", "p99", "Misses", "Size"});
    m_list->setRootIsDecorated(false);
    m_list->setUniformRowHeights(true);
    m_list->setTextElideMode(Qt::ElideMiddle);
    m_list->setSelectionMode(QTreeWidget::ExtendedSelection);
    m_list->setContextMenuPolicy(Qt::ActionsContextMenu);
    m_list->header()->setStretchLastSection(false);
    m_list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_list->header()->setSectionResizeMode(Title, QHeaderView::Stretch);
    m_list->header()->setMinimumSectionSize(fontMetrics().averageCharWidth() * 8);
    for (const int column : {Duration, Tail, MissCount, Size})
        m_list->headerItem()->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    m_empty->setAlignment(Qt::AlignCenter);

    auto* remove = new QAction{this};
    remove->setShortcut(QKeySequence::Delete);
    remove->setShortcutContext(Qt::WidgetShortcut);
    m_list->addAction(remove);
    m_remove->setDefaultAction(remove);

    QBoxLayout* header = makeRow();
    header->addWidget(makeLabel("Recent sessions", "heading"), 1);
    for (QToolButton* button : {m_compare, m_star, m_remove})
        header->addWidget(button);
    m_compare->setToolTip(
        "Tick two, or the runs of two commands or builds, or what to set against the baseline");
    m_star->setToolTip("Star the selected one as the baseline, or remove its star");
    QBoxLayout* column = makeCard(*this);
    column->addLayout(header);
    column->addWidget(m_list, 1);
    column->addWidget(m_empty, 1);
    m_list->hide();
    updateButtons();

    connect(remove, &QAction::triggered, this, &RecentList::removeChosen);
    connect(m_compare, &QToolButton::clicked, this, &RecentList::compareTicked);
    connect(m_star, &QToolButton::clicked, this, [this] {
        const std::string path = pathOf(*m_list->selectedItems().front());
        starBaseline(isBaseline(path) ? std::string{} : path);
        showFigures();
    });
    connect(&m_sidesJob, &JobBase::failed, this, [this](const QString& message) {
        showError(this, "Cannot Compare", toLine(message.toStdString()));
    });
    connect(m_list, &QTreeWidget::itemChanged, this, &RecentList::updateButtons);
    connect(m_list, &QTreeWidget::itemSelectionChanged, this, &RecentList::updateButtons);
    connect(m_list, &QTreeWidget::itemActivated, this,
            [this](const QTreeWidgetItem* item) { emit openRequested(pathOf(*item)); });
}

void RecentList::showEvent(QShowEvent*)
{
    reload();
}

void RecentList::reload()
{
    m_job.restart(
        [](std::stop_token stop) {
            std::vector<Entry> entries;
            for (const QString& path : recentSessions()) {
                throwIfStopped(stop);
                entries.push_back(Entry::of(path));
            }
            return entries;
        },
        [this](const std::vector<Entry>& entries) { showEntries(entries); });
}

void RecentList::showEntries(const std::vector<Entry>& entries)
{
    const SidePaths ticked = tickedPaths();
    m_list->clear();
    for (const Entry& entry : entries) {
        const std::string path = entry.path.toStdString();
        auto* item =
            new QTreeWidgetItem{{sessionTitleOf(path), entry.state, entry.date.toString("yyyy-MM-dd HH:mm")}};
        item->setText(Duration, entry.duration ? toQString(formatDuration(double(*entry.duration))) : "–");
        item->setText(Size, toQString(formatBytes(double(entry.byteSize))));
        item->setData(Title, PathRole, entry.path);
        item->setData(Title, IsRecordingRole, entry.isRecording);
        if (entry.duration && !entry.isRecording) {
            item->setData(Title, VersionRole,
                          entry.path + QFileInfo{entry.path}.lastModified().toString(Qt::ISODateWithMs));
            item->setCheckState(Title, std::ranges::count(ticked, path) > 0 ? Qt::Checked : Qt::Unchecked);
        }
        item->setToolTip(Title, toRichText(entry.description + '\n' + entry.path));
        for (const int column : {Duration, Tail, MissCount, Size})
            item->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
        m_list->addTopLevelItem(item);
    }
    showFigures();
    m_list->setVisible(!entries.empty());
    m_empty->setVisible(entries.empty());
}

void RecentList::showFigures()
{
    const QTreeWidgetItem* lacking = nullptr;
    for (int row = m_list->topLevelItemCount() - 1; row >= 0; --row) {
        QTreeWidgetItem& item = *m_list->topLevelItem(row);
        item.setIcon(Title, isBaseline(pathOf(item)) ? icon("star", &Theme::runnable) : QIcon{});
        const QString version = item.data(Title, VersionRole).toString();
        if (!m_figures.contains(version)) {
            lacking = version.isEmpty() ? lacking : &item;
            continue;
        }
        const auto& [build, span, p99, duration, misses] = m_figures[version];
        item.setText(Duration, toQString(formatCell(toCell(duration), Unit::Nanoseconds)));
        item.setText(Build, build.empty() ? "–" : toLine(build));
        item.setText(Tail, toQString(formatCell(toCell(p99), Unit::Nanoseconds)));
        item.setToolTip(Tail, p99 ? toRichText("Of " + toLine(span)) : QString{});
        item.setText(MissCount, toQString(formatCell(toCell(misses), Unit::Count)));
    }
    updateButtons();
    if (!lacking || !isVisible())
        return;
    m_figuresJob.restart(
        [path = pathOf(*lacking)](std::stop_token stop) {
            try {
                return recentFiguresOf(path, stop);
            } catch (const Error&) {
                return RecentFigures{}; // opening it says why
            }
        },
        [this, version = lacking->data(Title, VersionRole).toString()](RecentFigures figures) {
            m_figures[version] = std::move(figures);
            showFigures();
        });
}

SidePaths RecentList::tickedPaths() const
{
    SidePaths paths;
    for (int row = 0; row < m_list->topLevelItemCount(); ++row) {
        if (const QTreeWidgetItem& item = *m_list->topLevelItem(row); item.checkState(Title) == Qt::Checked)
            paths.push_back(pathOf(item));
    }
    return paths;
}

void RecentList::compareTicked()
{
    m_sidesJob.restart([ticked = tickedPaths(), baseline = starredBaseline()](
                           std::stop_token) { return sidesAmong(ticked, baseline); },
                       [this](const BySide<SidePaths>& sides) { emit compareRequested(sides); });
}

void RecentList::updateButtons()
{
    const SidePaths ticked = tickedPaths();
    m_compare->setEnabled(ticked.size() > 1 ||
                          (ticked.size() == 1 && !starredBaseline().empty() && !isBaseline(ticked.front())));
    m_star->setEnabled(m_list->selectedItems().size() == 1);
    const QList<QTreeWidgetItem*> chosen = m_list->selectedItems();
    const bool anyUnsaved =
        std::ranges::any_of(chosen, [](const auto* item) { return isUnsaved(pathOf(*item)); });
    const bool anyRecording = std::ranges::any_of(
        chosen, [](const auto* item) { return item->data(Title, IsRecordingRole).toBool(); });
    m_remove->defaultAction()->setText(anyUnsaved ? "Delete…" : "Remove from List");
    m_remove->defaultAction()->setEnabled(!chosen.isEmpty() && !anyRecording);
}

void RecentList::removeChosen()
{
    std::vector<std::string> paths;
    for (const QTreeWidgetItem* item : m_list->selectedItems())
        paths.push_back(pathOf(*item));
    const auto remove = [this, paths] {
        try {
            for (const std::string& path : paths) {
                if (isUnsaved(path))
                    emit deleting(path);
                deleteUnsaved(path);
                removeFromRecent(path);
            }
        } catch (const Error& error) {
            showError(this, "Cannot Delete", toLine(error.what()));
        }
        reload();
    };
    const std::int64_t unsaved = std::ranges::count_if(paths, isUnsaved);
    if (unsaved == 0)
        return remove();
    ask(this, toQString("Delete " + countOf(unsaved, "unsaved recording") + "?"),
        "This cannot be undone. Sessions that you saved are never deleted.", {{"Delete", remove}});
}

} // namespace dwell
