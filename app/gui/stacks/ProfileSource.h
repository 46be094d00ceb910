#pragma once

#include "app/gui/base/SessionModel.h"
#include "core/analyses/stacks/Profile.h"

namespace dwell {

struct StackOptions {
    CostKind kind = CostKind::Cpu;
    Grouping grouping = Grouping::Together;
    bool isInFull = false; // with whole names and start-up frames

    bool operator==(const StackOptions&) const = default;
};

// What the panels of the Stacks view share: the options, and the latest profile, which is folded only once.
class ProfileSource : public QObject {
    Q_OBJECT

public:
    ProfileSource(SessionModel& session, QObject* parent);

    SessionModel& session() const { return m_session; }
    const StackOptions& options() const { return m_options; }
    void setOptions(const StackOptions& options);

    // For the present snapshot and options. Any thread may call it.
    using Fetch = std::function<ProfilePtr(Selection, const std::stop_token&)>;
    Fetch fetcher() const;

    void selectFunction(std::optional<FunctionId> function) const;
    // For panels whose answer depends on the selected function.
    std::function<Selection(Selection)> focusOnFunction() const;

signals:
    void changed();

private:
    struct Cache;

    SessionModel& m_session;
    StackOptions m_options;
    std::shared_ptr<Cache> m_cache;
};

// CPU time, or zones if the session has those and no samples.
CostKind defaultCostKind(const Snapshot& data);

// As it is shown: a function's is shortened unless it is wanted in full.
std::string shownNameOf(const Profile& profile, Label label, bool isInFull);

} // namespace dwell
