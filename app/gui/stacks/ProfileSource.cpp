#include "app/gui/stacks/ProfileSource.h"

#include "core/model/FunctionNames.h"

#include <mutex>

namespace dwell {

struct ProfileSource::Cache {
    std::mutex mutex;
    SnapshotPtr data;
    ProfilePtr profile;
};

ProfileSource::ProfileSource(SessionModel& session, QObject* parent)
    : QObject{parent}, m_session{session}, m_cache{std::make_shared<Cache>()}
{
}

void ProfileSource::setOptions(const StackOptions& options)
{
    if (std::exchange(m_options, options) != options)
        emit changed();
}

ProfileSource::Fetch ProfileSource::fetcher() const
{
    return [cache = m_cache, data = m_session.snapshot(), options = m_options](Selection selection,
                                                                               const std::stop_token& stop) {
        selection.function.reset();
        const std::scoped_lock lock{cache->mutex};
        const ProfilePtr& last = cache->profile;
        if (cache->data != data || last->selection != selection || last->kind != options.kind ||
            last->costs.grouping != options.grouping) {
            cache->profile = sharedProfileOf(data->afresh(), selection, options.kind, options.grouping, stop);
            cache->data = data;
        }
        return cache->profile;
    };
}

void ProfileSource::selectFunction(std::optional<FunctionId> function) const
{
    Selection selection = m_session.selection();
    selection.function = function;
    m_session.select(std::move(selection));
}

std::function<Selection(Selection)> ProfileSource::focusOnFunction() const
{
    return [&session = m_session](Selection selection) {
        selection.function = session.selection().function;
        return selection;
    };
}

CostKind defaultCostKind(const Snapshot& data)
{
    return data.tracksWith(Role::Samples).empty() && !data.tracksWith(Role::Zones).empty() ? CostKind::Zones
                                                                                           : CostKind::Cpu;
}

std::string shownNameOf(const Profile& profile, Label label, bool isInFull)
{
    return label.kind == Label::Code && !isInFull ? shortNameOf(profile.nameOf(label))
                                                  : profile.nameOf(label);
}

} // namespace dwell
