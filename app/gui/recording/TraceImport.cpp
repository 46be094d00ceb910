#include "app/gui/recording/TraceImport.h"

#include "collectors/import/Import.h"
#include "storage/writer/SessionWriter.h"

#include <unistd.h>

namespace dwell {

TraceImport::TraceImport(const std::string& trace, const std::string& session)
{
    connect(&m_timer, &QTimer::timeout, this, &TraceImport::progressed);
    connect(&m_job, &JobBase::failed, this, &TraceImport::failed);
    m_timer.start(100);
    m_job.restart(
        [trace, session, percent = m_percent](std::stop_token stop) {
            SessionWriter writer{session, false, {}, SessionWriter::Feed::Import};
            const auto onProgress = [&](std::optional<double> share) {
                *percent = int(share.value_or(-1) * 100);
            };
            importTrace({.path = trace, .stop = stop, .onProgress = onProgress}, writer);
            // Storing cannot be cancelled, and may end after the window has tidied up.
            if (stop.stop_requested())
                ::unlink(session.c_str());
            return true;
        },
        [this](bool) { emit finished(); });
}

std::optional<int> TraceImport::percent() const
{
    const int percent = *m_percent;
    return percent < 0 ? std::nullopt : std::optional{percent};
}

} // namespace dwell
