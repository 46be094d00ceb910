#include "app/gui/recording/RepeatedRecording.h"

#include "app/gui/base/Strings.h"
#include "app/gui/recording/RecorderProcess.h"
#include "app/gui/recording/SessionFiles.h"
#include "core/base/Error.h"
#include "storage/compare/RunFolders.h"
#include "storage/session/StagedFile.h"

namespace dwell {

RepeatedRecording::RepeatedRecording(RepeatRequest request)
    : m_request{std::move(request)}, m_order{interleavedOrder(m_request.count)}
{
    std::erase_if(m_order, [this](SideIndex side) { return m_request.sides[side].command.isEmpty(); });
    for (const SideIndex side : m_order)
        recordArguments(m_request.sides[side], {}); // refuses what makes no sense before anything is made
    m_timer.start(50);
    connect(&m_timer, &QTimer::timeout, this, &RepeatedRecording::poll);
}

RepeatedRecording::~RepeatedRecording()
{
    if (m_recorder)
        m_recorder->stop();
    for (const std::string& folder : m_folders) {
        try {
            if (m_doneCount < m_order.size() && !folder.empty())
                deleteUnsaved(folder);
        } catch (const Error& error) {
            qWarning("dwell: %s", error.what());
        }
    }
}

QString RepeatedRecording::progress() const
{
    const std::size_t run = std::min(m_doneCount, m_order.size() - 1);
    return QString{"Recording run %1 of %2, the %3…"}
        .arg(run + 1)
        .arg(m_order.size())
        .arg(SideWords[m_order[run]]);
}

void RepeatedRecording::startNext()
{
    const SideIndex side = m_order[m_doneCount];
    std::string& folder = m_folders[side];
    if (folder.empty()) {
        folder = reserveRecording(programOf(m_request.sides[side]), RunsSuffix);
        makeFolder(folder);
    }
    const auto number = int(std::ranges::count(std::span{m_order}.first(m_doneCount + 1), side));
    m_recorder = std::make_unique<RecorderProcess>(
        recordArguments(m_request.sides[side], pathOfRun(folder, number)), outputPathOf(folder));
}

void RepeatedRecording::poll()
{
    try {
        if (m_recorder) {
            const SideIndex side = m_order[m_doneCount];
            const std::optional<int> status = m_recorder->exitStatus();
            trimOutput(m_folders[side]);
            if (!status)
                return;
            m_recorder.reset();
            if (status != 0)
                throw Error{QString{"the %1 ended with status %2, so its time says nothing.\n%3"}
                                .arg(SideWords[side])
                                .arg(*status)
                                .arg(readOutputTail(m_folders[side]).section('\n', -3).right(400))
                                .trimmed()
                                .toStdString(),
                            ""};
            ++m_doneCount;
        }
        if (m_doneCount < m_order.size()) {
            startNext();
            emit progressed();
            return;
        }
        m_timer.stop();
        emit ended({});
    } catch (const Error& error) {
        m_timer.stop();
        emit ended(toQString(error.what()));
    }
}

} // namespace dwell
