#include "app/gui/base/Strings.h"
#include "app/gui/sql/SqlResultPanel.h"
#include "app/gui/views/Views.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Widgets.h"
#include "core/analyses/Analyses.h"
#include "storage/sql/SqlQuery.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QMenu>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSplitter>
#include <QToolButton>
#include <QTreeWidget>

namespace dwell {
namespace {

constexpr std::pair<const char*, const char*> SqlExamples[] = {
    {"Threads", "SELECT name, tid, pid, start_ns, end_ns\nFROM threads"},
    {"The longest zones",
     "SELECT name, thread, start_ns, duration_ns\nFROM zones\nORDER BY duration_ns DESC LIMIT 100"},
    {"Zones by thread",
     "SELECT name, thread, count(*) AS count, quantile(duration_ns, 0.99) AS p99_ns\nFROM zones\n"
     "GROUP BY name, thread_id ORDER BY p99_ns DESC"},
    {"Time on each CPU", "SELECT thread, cpu, sum(duration_ns) AS running_ns\nFROM thread_states\n"
                         "WHERE state = 'running'\nGROUP BY thread_id, cpu"},
    {"What ran in the longest zones",
     "WITH slow AS MATERIALIZED (SELECT * FROM zones ORDER BY duration_ns DESC LIMIT 20)\n"
     "SELECT function, count(*) AS samples\nFROM slow JOIN samples s\n"
     "  ON s.thread_id = slow.thread_id AND s.start_ns BETWEEN slow.start_ns AND slow.end_ns\n"
     "GROUP BY function ORDER BY samples DESC"},
};

class SqlEditor : public QPlainTextEdit {
public:
    explicit SqlEditor(SqlResultPanel& result) : m_result{result}
    {
        setObjectName("query");
        setAccessibleName("Query");
        setFont(fixedFont());
        setTabChangesFocus(true);
    }

    void run() { m_result.run(toPlainText().toStdString()); }

    // Undo brings the earlier text back.
    void replaceAndRun(const QString& query)
    {
        selectAll();
        insertPlainText(query);
        run();
    }

protected:
    void keyPressEvent(QKeyEvent* event) override
    {
        if ((event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) &&
            event->modifiers().testFlag(Qt::ControlModifier))
            run();
        else
            QPlainTextEdit::keyPressEvent(event);
    }

private:
    SqlResultPanel& m_result;
};

QWidget* makeQueryCard(SqlEditor& editor)
{
    auto* examples = makeFlatButton({}, "Examples");
    examples->setPopupMode(QToolButton::InstantPopup);
    examples->setMenu(new QMenu{examples});
    for (const auto& [title, query] : SqlExamples)
        examples->menu()->addAction(title, &editor, [&editor, text = query] { editor.replaceAndRun(text); });
    auto* run = new QPushButton{"Run"};
    setStyleRole(*run, "primary");
    QObject::connect(run, &QPushButton::clicked, &editor, [&editor] { editor.run(); });

    QBoxLayout* header = makeRow();
    header->addWidget(makeLabel("Query", "heading"));
    header->addWidget(makeLabel("Ctrl+Enter runs it. Times are nanoseconds from the start.", "muted"), 1);
    header->addWidget(examples);
    header->addWidget(run);
    auto* card = new QFrame;
    QBoxLayout* column = makeCard(*card);
    column->addLayout(header);
    column->addWidget(&editor, 1);
    return card;
}

QWidget* makeSchemaCard(SqlEditor& editor)
{
    auto* tree = new QTreeWidget;
    tree->setObjectName("schema");
    tree->setAccessibleName("Tables");
    tree->setHeaderHidden(true);
    tree->setExpandsOnDoubleClick(false);
    setStyleRole(*tree, "plain");
    const auto add = [](auto* parent, std::string_view name, const QString& tip = {}) {
        auto* item = new QTreeWidgetItem{parent, {toQString(name)}};
        item->setToolTip(0, tip);
        item->setData(0, Qt::UserRole, !tip.isEmpty());
        return item;
    };
    for (const SqlTableInfo& table : sqlTables()) {
        QTreeWidgetItem* item = add(tree, table.name, "A row is " + toQString(table.description));
        for (const std::string& column : table.columns)
            add(item, column);
    }
    QTreeWidgetItem* reports = add(tree, "Reports");
    for (const Analysis& analysis : analyses())
        add(reports, "report_" + std::string{analysis.name}, toQString(analysis.description));
    QObject::connect(tree, &QTreeWidget::itemActivated, &editor, [&editor, reports](QTreeWidgetItem* item) {
        if (item == reports)
            item->setExpanded(!item->isExpanded());
        else if (item->data(0, Qt::UserRole).toBool())
            editor.replaceAndRun("SELECT * FROM " + item->text(0) + " LIMIT 1000");
        else
            editor.insertPlainText(item->text(0));
    });

    auto* card = new QFrame;
    QBoxLayout* column = makeCard(*card);
    column->addWidget(makeLabel("Tables", "heading"));
    column->addWidget(tree, 1);
    return card;
}

} // namespace

QWidget* makeSqlView(SessionModel& session)
{
    auto* result = new SqlResultPanel{session};
    auto* editor = new SqlEditor{*result};
    // One that is quick on a session of any size.
    editor->setPlainText(
        session.snapshot()->tracksWith(Role::Zones).empty() && !session.isRecording()
            ? SqlExamples[0].second
            : "SELECT name, thread, start_ns, duration_ns, self_ns, depth\nFROM zones\nLIMIT 1000");
    editor->run();
    QSplitter* view = split(Qt::Horizontal, split(Qt::Vertical, makeQueryCard(*editor), result, 28),
                            makeSchemaCard(*editor), 82);
    view->setContentsMargins(8, 8, 8, 8);
    return view;
}

} // namespace dwell
