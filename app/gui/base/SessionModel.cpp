#include "app/gui/base/SessionModel.h"

namespace dwell {
namespace {

SnapshotPtr withEdits(const SnapshotPtr& data, std::span<const SessionModel::Edit> edits)
{
    if (edits.empty())
        return data;
    Catalog catalog = data->catalog();
    for (const SessionModel::Edit& edit : edits)
        edit(catalog.info);
    return std::make_shared<Snapshot>(Snapshot{std::move(catalog), {data, &data->store()}}.withMemo());
}

} // namespace

SessionModel::SessionModel(SnapshotPtr snapshot, QObject* parent)
    : QObject{parent}, m_stored{std::move(snapshot)}, m_snapshot{m_stored}
{
}

void SessionModel::setSnapshot(SnapshotPtr snapshot)
{
    if (snapshot == m_stored)
        return;
    m_stored = std::move(snapshot);
    m_snapshot = withEdits(m_stored, m_edits);
    emit snapshotChanged();
}

void SessionModel::edit(Edit change)
{
    SessionInfo info = m_snapshot->info();
    change(info);
    if (info == m_snapshot->info())
        return;
    m_edits.push_back(std::move(change));
    m_snapshot = withEdits(m_stored, m_edits);
    emit snapshotChanged();
    emit edited();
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
