#include "app/gui/workspace/NamedSelections.h"

#include "app/gui/base/Strings.h"
#include "app/gui/widgets/Dialogs.h"
#include "app/gui/workspace/SelectionJson.h"
#include "core/analyses/Scope.h"
#include "core/base/Error.h"
#include "core/model/SelectionFacts.h"

#include <QJsonDocument>
#include <QMenu>

namespace dwell {

void nameSelection(QWidget& owner, SessionModel& session)
{
    const Snapshot& data = *session.snapshot();
    const QByteArray json = QJsonDocument{toJson(data, session.selection())}.toJson(QJsonDocument::Compact);
    const auto store = [&owner, &session, json](const QString& name) {
        const std::string fact = std::string{SelectionFactPrefix} + name.toStdString();
        const auto write = [&session, fact, json] {
            session.edit([fact, json](SessionInfo& info) { info.facts[fact] = json.toStdString(); });
        };
        if (session.snapshot()->info().facts.contains(fact))
            ask(&owner, "Replace " + name + "?", "A selection with this name exists.", {{"Replace", write}});
        else if (!name.isEmpty())
            write();
    };
    askForText(&owner, "Name the Selection", "A name, under which the session keeps it",
               toLine(describeScope(data, session.selection())).remove("whole recording, "), store);
}

void listNamedSelections(QMenu& menu, QWidget& owner, SessionModel& session)
{
    menu.clear();
    qDeleteAll(menu.findChildren<QMenu*>());
    auto* removal = new QMenu{"Remove", &menu};
    for (const auto& [fact, text] : session.snapshot()->info().facts) {
        if (!fact.starts_with(SelectionFactPrefix))
            continue;
        const QString name = toMenuText(menu.fontMetrics().elidedText(
            toLine(fact.substr(SelectionFactPrefix.size())), Qt::ElideMiddle, 400));
        menu.addAction(name, &owner, [&owner, &session, json = QByteArray::fromStdString(text)] {
            try {
                session.select(selectionIn(*session.snapshot(), QJsonDocument::fromJson(json).object()));
            } catch (const Error& error) {
                showError(&owner, "Cannot Select", toLine(error.what()));
            }
        });
        removal->addAction(name, &owner, [&session, key = fact] {
            session.edit([key](SessionInfo& info) { info.facts.erase(key); });
        });
    }
    if (removal->isEmpty())
        return menu.addAction("No selection has a name yet")->setEnabled(false);
    menu.addSeparator();
    menu.addMenu(removal);
}

} // namespace dwell
