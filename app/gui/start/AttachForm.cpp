#include "app/gui/start/AttachForm.h"

#include "app/gui/base/Strings.h"
#include "app/gui/start/MachineFields.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Widgets.h"
#include "collectors/remote/RemoteProcesses.h"
#include "core/base/Units.h"

#include <QBoxLayout>
#include <QFormLayout>
#include <QLineEdit>
#include <QSortFilterProxyModel>
#include <QStandardItemModel>
#include <QToolButton>
#include <QTreeView>

namespace dwell {
namespace {

enum ProcessColumn { Name, Pid, User, Threads, CpuTime, Command };
enum { SortRole = Qt::UserRole, SearchRole };

constexpr Qt::Alignment NumberAlignment = Qt::AlignRight | Qt::AlignVCenter;

QList<QStandardItem*> rowOf(const RunningProcess& process)
{
    QList<QStandardItem*> row;
    const auto add = [&](const QString& text, std::optional<qint64> number = {}) {
        QStandardItem* item = row.emplace_back(new QStandardItem{text});
        item->setEditable(false);
        item->setData(number ? QVariant{*number} : QVariant{text}, SortRole);
        if (number)
            item->setTextAlignment(NumberAlignment);
        if (!process.mayAttach) {
            item->setForeground(QColor{Qt::gray});
            item->setToolTip("You may not attach to this process");
        }
    };
    add(toLine(process.name));
    add(QString::number(process.pid), process.pid);
    add(toLine(process.user));
    add(QString::number(process.threadCount), process.threadCount);
    add(toQString(formatDuration(double(process.cpuTime))), process.cpuTime);
    add(toLine(process.command).left(2000));
    row[Command]->setToolTip(toRichText(row[Command]->text()));
    row[Name]->setData(
        QStringList{row[Name]->text(), row[Pid]->text(), row[User]->text(), row[Command]->text()}.join('\n'),
        SearchRole);
    return row;
}

void forEachRow(const QAbstractItemModel& model, const QModelIndex& parent,
                const std::function<void(const QModelIndex&)>& visit)
{
    for (int row = 0; row < model.rowCount(parent); ++row) {
        visit(model.index(row, Name, parent));
        forEachRow(model, model.index(row, Name, parent), visit);
    }
}

// Lower is better. Shells and launchers often hold the name of the wanted process in their commands.
std::optional<int> rankOf(const QModelIndex& name, const QString& query)
{
    if (name.data() == query || name.siblingAtColumn(Pid).data() == query)
        return 0;
    if (name.data().toString().contains(query, Qt::CaseInsensitive))
        return 1;
    return name.data(SearchRole).toString().contains(query, Qt::CaseInsensitive) ? std::optional{2}
                                                                                 : std::nullopt;
}

} // namespace

AttachForm::AttachForm()
    : RecordForm{"Attach", "dwell record --follow --pid PID"},
      m_search{makeField("processSearch", "Name, PID, user or command", "Find a process")},
      m_processes{new QStandardItemModel{this}},
      m_matches{new QSortFilterProxyModel{this}},
      m_tree{new QTreeView},
      m_count{makeLabel({}, "muted")}
{
    m_search->addAction(icon("search", &Theme::mutedText), QLineEdit::LeadingPosition);
    QToolButton* refresh = makeFlatButton(icon("again", &Theme::mutedText), "Refresh");

    m_processes->setHorizontalHeaderLabels({"Process", "PID", "User", "Threads", "CPU time", "Command"});
    for (const int column : {Name, Pid, User, Threads, CpuTime, Command}) {
        const bool isNumber = column == Pid || column == Threads || column == CpuTime;
        m_processes->horizontalHeaderItem(column)->setTextAlignment(
            isNumber ? NumberAlignment : Qt::AlignLeft | Qt::AlignVCenter);
    }
    m_matches->setSourceModel(m_processes);
    m_matches->setRecursiveFilteringEnabled(true);
    m_matches->setFilterRole(SearchRole);
    m_matches->setFilterCaseSensitivity(Qt::CaseInsensitive);
    m_matches->setSortRole(SortRole);

    setStyleRole(*m_tree, "plain");
    m_tree->setAccessibleName("Processes");
    m_tree->setModel(m_matches);
    m_tree->setUniformRowHeights(true);
    m_tree->setIndentation(12);
    m_tree->setExpandsOnDoubleClick(false);
    m_tree->setMinimumHeight(260);
    m_tree->setSortingEnabled(true);
    m_tree->sortByColumn(Pid, Qt::AscendingOrder);
    for (const auto& [column, letters] :
         {std::pair{Name, 34}, {Pid, 12}, {User, 12}, {Threads, 12}, {CpuTime, 13}})
        m_tree->setColumnWidth(column, letters * fontMetrics().averageCharWidth());

    QBoxLayout* top = makeRow();
    top->addWidget(m_search, 1);
    top->addWidget(m_count);
    top->addWidget(refresh);
    auto* bottom = new QFormLayout;
    bottom->setSpacing(8);
    addSharedFields(*bottom);
    QBoxLayout* fields = makeColumn();
    fields->addLayout(top);
    fields->addWidget(m_tree, 1);
    fields->addLayout(bottom);
    setFields(fields);
    setFocusProxy(m_search);

    connect(refresh, &QToolButton::clicked, this, &AttachForm::reload);
    connect(m_search, &QLineEdit::textChanged, this, &AttachForm::filter);
    connect(m_search, &QLineEdit::textEdited, this, &AttachForm::clearProblem);
    connect(m_search, &QLineEdit::returnPressed, this, &AttachForm::submit);
    connect(m_tree->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            &AttachForm::updateCommandLine);
    connect(m_tree, &QTreeView::pressed, this, &AttachForm::clearProblem);
    connect(m_tree, &QTreeView::activated, this, &AttachForm::submit);
    connect(&m_job, &JobBase::failed, this, &AttachForm::showProblem);
    connect(&m_job, &JobBase::failed, m_count, &QLabel::clear);
    connect(&machine(), &MachineFields::accepted, this, &AttachForm::reload);
    connect(&machine(), &MachineFields::changed, this, [this] {
        // A pid means another process on another machine. Half a name is no host to connect to.
        const Remote remote = remoteOf(sharedFields());
        if (std::exchange(m_listed, remote) == remote)
            return;
        m_job.cancel();
        m_processes->setRowCount(0);
        remote.host.empty() ? reload() : m_count->setText("Press Enter to connect");
    });
}

void AttachForm::search(const QString& text)
{
    m_search->setText(text);
}

void AttachForm::showEvent(QShowEvent*)
{
    // Another machine may ask for a password each time.
    if (m_listed.host.empty())
        reload();
}

std::optional<RecordRequest> AttachForm::request() const
{
    const QModelIndex name = m_tree->selectionModel()->selectedRows(Name).value(0);
    if (!name.isValid())
        return std::nullopt;
    RecordRequest request = sharedFields();
    request.command = name.data().toString();
    request.pid = name.siblingAtColumn(Pid).data().toInt();
    return request;
}

void AttachForm::reload()
{
    if (!m_listed.host.empty()) {
        clearProblem();
        m_count->setText("Connecting…");
    }
    m_job.restart(
        [remote = m_listed](const std::stop_token& stop) {
            return remote.host.empty() ? listProcesses() : listProcessesOn(remote, stop);
        },
        [this](const std::vector<RunningProcess>& processes) { showProcesses(processes); });
}

void AttachForm::showProcesses(const std::vector<RunningProcess>& processes)
{
    const std::optional<RecordRequest> chosen = request();
    std::map<int, QList<QStandardItem*>> rows;
    for (const RunningProcess& process : processes)
        rows[process.pid] = rowOf(process);
    std::vector<int> roots;
    for (const RunningProcess& process : processes) {
        const QList<QStandardItem*>& row = rows[process.pid];
        const auto parent = rows.find(process.parentPid);
        // The list is not read at one instant, so a reused pid can make a loop of parents.
        const QStandardItem* ancestor = parent == rows.end() ? row[Name] : parent->second[Name];
        while (ancestor && ancestor != row[Name])
            ancestor = ancestor->parent();
        ancestor ? roots.push_back(process.pid) : parent->second[Name]->appendRow(row);
    }
    m_processes->setRowCount(0);
    for (const int pid : roots)
        m_processes->appendRow(rows[pid]);
    filter();
    if (chosen && rows.contains(*chosen->pid))
        m_tree->setCurrentIndex(m_matches->mapFromSource(rows[*chosen->pid][Name]->index()));
}

// Shows the matches under their ancestors, and chooses the best if no other is as good.
void AttachForm::filter()
{
    const QString query = m_search->text().trimmed();
    m_matches->setFilterFixedString(query);
    m_tree->expandAll();
    m_tree->clearSelection();

    std::multimap<int, QModelIndex> matches;
    forEachRow(*m_matches, {}, [&](const QModelIndex& name) {
        if (const std::optional<int> rank = rankOf(name, query))
            matches.emplace(*rank, name);
    });
    m_count->setText(toQString(countOf(std::ssize(matches), "process", "processes")));
    if (query.isEmpty() || matches.empty())
        return;
    const auto [rank, best] = *matches.begin();
    m_tree->scrollTo(best);
    if (matches.count(rank) == 1)
        m_tree->setCurrentIndex(best);
}

} // namespace dwell
