#include "app/gui/base/SessionModel.h"

namespace dwell {

SessionModel::SessionModel(SnapshotPtr snapshot, QObject* parent)
    : QObject{parent}, m_snapshot{std::move(snapshot)}
{
}

void SessionModel::setSnapshot(SnapshotPtr snapshot)
{
    if (snapshot == m_snapshot)
        return;
    m_snapshot = std::move(snapshot);
    emit snapshotChanged();
}

void SessionModel::select(Selection selection)
{
    std::vector<ThreadId>& threads = selection.threads;
    std::ranges::sort(threads);
    threads.erase(std::unique(threads.begin(), threads.end()), threads.end());
    if (selection == m_selection)
        return;
    m_earlier.push_back(std::exchange(m_selection, std::move(selection)));
    m_undone.clear();
    emit selectionChanged();
}

void SessionModel::step(std::vector<Selection>& from, std::vector<Selection>& to)
{
    if (from.empty())
        return;
    to.push_back(std::exchange(m_selection, std::move(from.back())));
    from.pop_back();
    emit selectionChanged();
}

void SessionModel::showSpan(const SpanRef& span)
{
    emit timelineRequested();
    emit spanRequested(span);
}

void SessionModel::showRange(TimeRange range)
{
    emit timelineRequested();
    emit rangeRequested(range);
}

void SessionModel::showSelection()
{
    emit timelineRequested();
    emit selectionRequested();
}

} // namespace dwell
