#include "app/gui/workspace/Workspace.h"

#include "app/gui/base/Strings.h"
#include "app/gui/compare/CompareView.h"
#include "app/gui/timeline/Canvas.h"
#include "app/gui/timeline/TimelineView.h"
#include "app/gui/views/Panel.h"
#include "app/gui/workspace/SelectionJson.h"
#include "core/base/Error.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileInfo>
#include <QJsonArray>
#include <QJsonDocument>
#include <QScrollBar>
#include <QSettings>
#include <QSplitter>
#include <QTabWidget>

namespace dwell {
namespace {

constexpr auto WorkspacesKey = "sessions/workspaces"; // the latest first
constexpr qsizetype MostWorkspaces = 40;

// Another session may take the place of a file.
QString identityOf(const std::string& path, const SessionInfo& info)
{
    return QString{"%1 %2 "}.arg(info.wallClockStart).arg(info.range.begin) +
           QFileInfo{toQString(path)}.canonicalFilePath();
}

QJsonArray storedWorkspaces()
{
    return QJsonDocument::fromJson(QSettings{}.value(WorkspacesKey).toString().toUtf8()).array();
}

// A container goes by the panels that it holds.
QString nameOfContainer(const QWidget& container)
{
    QStringList panels;
    for (const Panel* panel : container.findChildren<Panel*>())
        panels.append(panel->objectName());
    panels.sort();
    return container.metaObject()->className() + (' ' + panels.value(0)) + ' ' +
           QString::number(panels.size());
}

QJsonValue stateOf(const QWidget* part)
{
    if (const auto* tabs = qobject_cast<const QTabWidget*>(part))
        return tabs->tabText(tabs->currentIndex());
    if (const auto* splitter = qobject_cast<const QSplitter*>(part))
        return QString{splitter->saveState().toBase64()};
    if (const auto* list = qobject_cast<const QComboBox*>(part))
        return list->currentText();
    const auto* box = qobject_cast<const QCheckBox*>(part);
    return box ? QJsonValue{box->isChecked()} : QJsonValue::Undefined;
}

void setState(QWidget* part, const QJsonValue& state)
{
    if (auto* tabs = qobject_cast<QTabWidget*>(part)) {
        for (int index = 0; index < tabs->count(); ++index) {
            if (tabs->tabText(index) == state.toString() && tabs->isTabVisible(index))
                tabs->setCurrentIndex(index);
        }
    } else if (auto* splitter = qobject_cast<QSplitter*>(part)) {
        splitter->restoreState(QByteArray::fromBase64(state.toString().toLatin1()));
    } else if (auto* list = qobject_cast<QComboBox*>(part); list && list->findText(state.toString()) >= 0) {
        list->setCurrentText(state.toString());
        emit list->activated(list->currentIndex());
    } else if (auto* box = qobject_cast<QCheckBox*>(part)) {
        box->setChecked(state.toBool());
    }
}

QJsonObject placeOf(const timeline::Canvas& canvas)
{
    QJsonArray folds;
    for (const auto& [section, isFolded] : canvas.folds().chosen)
        folds.append(QJsonArray{int(section.kind), qint64(section.index), isFolded});
    QJsonObject place{{"folds", folds},
                      {"names_width", canvas.namesWidth()},
                      {"scroll", canvas.verticalScrollBar()->value() / canvas.look().scale}};
    if (canvas.folds().others)
        place["others_folded"] = *canvas.folds().others;
    if (!canvas.navigator().isFollowing())
        place["view_ns"] = toJson(canvas.navigator().view());
    return place;
}

void setPlace(timeline::Canvas& canvas, const QJsonValue& place)
{
    using timeline::SectionId;
    timeline::Folds folds;
    for (const QJsonValue fold : place["folds"].toArray()) {
        const auto kind = SectionId::Kind(std::clamp(fold[0].toInt(), 0, int(SectionId::Track)));
        folds.chosen[{kind, std::size_t(fold[1].toInteger())}] = fold[2].toBool();
    }
    if (place["others_folded"].isBool())
        folds.others = place["others_folded"].toBool();
    canvas.setFolds(std::move(folds));
    canvas.setNamesWidth(place["names_width"].toInt(timeline::DefaultNamesWidth));
    canvas.verticalScrollBar()->setValue(qRound(place["scroll"].toDouble() * canvas.look().scale));
    if (const std::optional<TimeRange> view = rangeIn(place["view_ns"]))
        canvas.navigate([&](timeline::Navigator& navigator) { navigator.show(*view); });
}

// A side that is the session itself is left out, since that may have another name by then.
QJsonArray sidesOf(const CompareModel& comparison)
{
    QJsonArray sides;
    for (const SideIndex side : {BaseSide, CandidateSide}) {
        QJsonArray paths;
        for (const std::string& path : comparison.pathsOf(side))
            paths.append(QFileInfo{toQString(path)}.absoluteFilePath());
        sides.append(comparison.pathsOf(side) == SidePaths{comparison.ownPath()} ? QJsonValue{} : paths);
    }
    return sides;
}

void setSides(CompareModel& comparison, const QJsonValue& sides)
{
    for (const SideIndex side : {BaseSide, CandidateSide}) {
        SidePaths paths;
        for (const QJsonValue path : sides[side].toArray()) {
            if (QFileInfo::exists(path.toString()))
                paths.push_back(path.toString().toStdString());
        }
        if (sides[side].isNull() && side == BaseSide)
            paths = {comparison.ownPath()};
        if (!paths.empty())
            comparison.choose(side, paths);
    }
}

} // namespace

Workspace::Workspace(SessionModel& session, QTabWidget& views) : m_session{session}, m_views{views}
{
    m_parts["view"] = &views;
    for (int index = 0; index < views.count(); ++index) {
        QWidget* view = views.widget(index);
        for (QWidget* part : view->findChildren<QWidget*>() + QWidgetList{view}) {
            if (qobject_cast<QSplitter*>(part) || qobject_cast<QTabWidget*>(part))
                m_parts[views.tabText(index) + ' ' + nameOfContainer(*part)] = part;
        }
    }
    for (const Panel* panel : views.findChildren<Panel*>()) {
        for (QComboBox* list : panel->findChildren<QComboBox*>())
            m_parts[panel->objectName() + ' ' + list->accessibleName()] = list;
        for (QCheckBox* box : panel->findChildren<QCheckBox*>())
            m_parts[panel->objectName() + ' ' + box->text()] = box;
    }
}

void Workspace::remember(const std::string& path) const
{
    QJsonObject parts;
    for (const auto& [name, part] : m_parts)
        parts.insert(name, stateOf(part));
    const QString identity = identityOf(path, m_session.snapshot()->info());
    QJsonArray all{QJsonObject{{"session", identity},
                               {"selection", toJson(*m_session.snapshot(), m_session.selection())},
                               {"parts", parts},
                               {"compared", sidesOf(m_views.findChild<CompareView*>()->model())},
                               {"timeline", placeOf(m_views.findChild<TimelineView*>()->canvas())}}};
    for (const QJsonValue other : storedWorkspaces()) {
        if (other["session"] != identity && all.size() < MostWorkspaces)
            all.append(other);
    }
    QSettings{}.setValue(WorkspacesKey, QString{QJsonDocument{all}.toJson(QJsonDocument::Compact)});
}

void Workspace::restore(const std::string& path)
{
    const QString identity = identityOf(path, m_session.snapshot()->info());
    for (const QJsonValue stored : storedWorkspaces()) {
        if (stored["session"] != identity)
            continue;
        try {
            m_session.select(selectionIn(*m_session.snapshot(), stored["selection"].toObject()));
        } catch (const Error&) {
            return; // the file is damaged, which the views will say
        }
        setSides(m_views.findChild<CompareView*>()->model(), stored["compared"]);
        const QJsonValue parts = stored["parts"];
        for (const auto& [name, part] : m_parts) {
            if (const QJsonValue state = parts[name]; !state.isUndefined() && state != stateOf(part))
                setState(part, state);
        }
        setPlace(m_views.findChild<TimelineView*>()->canvas(), stored["timeline"]);
    }
}

} // namespace dwell
