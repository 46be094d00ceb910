#include "app/gui/recording/OpenSession.h"

#include "app/gui/base/Strings.h"
#include "app/gui/recording/RecorderProcess.h"
#include "app/gui/recording/SessionFiles.h"
#include "app/gui/recording/TraceImport.h"
#include "app/gui/widgets/Dialogs.h"
#include "collectors/import/Import.h"
#include "core/base/Error.h"
#include "core/base/FileDescriptor.h"
#include "core/model/Imports.h"
#include "storage/session/SessionEdits.h"
#include "storage/session/SessionReader.h"

#include <QFileInfo>

#include <csignal>
#include <filesystem>

namespace dwell {
namespace {

constexpr int LiveIntervalMs = 500;
constexpr int EagerIntervalMs = 50; // while the user waits for a start or a stop

bool exists(const std::string& path)
{
    std::error_code ignored;
    return std::filesystem::exists(path, ignored);
}

// The recorder's error is the last line of the output that it shares with the target.
QString complaintIn(const QString& output)
{
    const QString prefix = "dwell: ";
    const QString line = output.section('\n', -1);
    return line.startsWith(prefix) ? line.mid(prefix.size()) : QString{};
}

void deleteIfPossible(const std::string& session)
{
    try {
        deleteUnsaved(session);
    } catch (const Error& error) {
        qWarning("dwell: %s", error.what());
    }
}

} // namespace

struct OpenSession::Reading {
    std::shared_ptr<const SessionReader> reader;
    SnapshotPtr snapshot;
    std::int64_t byteSize = 0;
    QString output;
    QString progress;

    static Reading of(std::shared_ptr<const SessionReader> reader)
    {
        SnapshotPtr snapshot = std::make_shared<Snapshot>(reader->snapshot()->withMemo());
        const std::int64_t size = reader->byteSize();
        return {std::move(reader), std::move(snapshot), size};
    }
};

OpenSession::OpenSession()
{
    m_timer.setSingleShot(true);
    m_timer.start(0);
    connect(&m_timer, &QTimer::timeout, this, &OpenSession::poll);
    connect(&m_read, &JobBase::failed, this, &OpenSession::handleFailure);
    connect(&m_save, &JobBase::failed, this, &OpenSession::savingFailed);
    connect(&m_save, &JobBase::busyChanged, this, &OpenSession::changed);
    connect(&m_writeEdits, &JobBase::failed, this, [this](const QString& message) {
        m_editProblem = "Your changes hold only until this session is closed. " + toSentence(message);
        emit changed();
    });
}

OpenSession::OpenSession(std::string path) : OpenSession{}
{
    if (!needsImport(path)) {
        m_recordedPath = m_path = std::move(path);
        return;
    }
    m_timer.stop();
    m_recordedPath = m_path = reserveRecording(toQString(sessionStemFor(path)));
    m_tracePath = std::move(path);
    m_traceStamp = stampOfTrace(m_tracePath);
    m_import = std::make_unique<TraceImport>(m_tracePath, m_path);
    connect(m_import.get(), &TraceImport::progressed, this, &OpenSession::changed);
    connect(m_import.get(), &TraceImport::failed, this,
            [this](const QString& message) { emit failed(toLine(message.toStdString())); });
    connect(m_import.get(), &TraceImport::finished, this, &OpenSession::poll);
}

OpenSession::OpenSession(const RecordRequest& request) : OpenSession{}
{
    m_request = request;
    m_recordedPath = m_path = reserveRecording(programOf(request));
    m_recorder = std::make_unique<RecorderProcess>(recordArguments(request, m_path), outputPathOf(m_path));
}

OpenSession::~OpenSession()
{
    const bool neverStarted = m_request && !m_recorder && !exists(m_recordedPath);
    const bool neverImported = !m_tracePath.empty() && !m_model;
    m_import.reset();
    try {
        if (m_areEditsUnwritten && m_editProblem.isEmpty() && !isRecording())
            saveEdits(m_path, m_model->snapshot()->info());
    } catch (const Error& error) {
        qWarning("dwell: %s", error.what());
    }
    if (neverStarted || neverImported || (m_path != m_recordedPath && exists(m_path)))
        deleteIfPossible(m_recordedPath);
}

QString OpenSession::title() const
{
    const bool goesByTrace = !m_tracePath.empty() && m_path == m_recordedPath;
    return goesByTrace ? toLine(sessionStemFor(m_tracePath)) : sessionTitleOf(m_path);
}

bool OpenSession::isImportOf(const std::string& trace) const
{
    return !m_traceStamp.isEmpty() && m_traceStamp == stampOfTrace(trace);
}

bool OpenSession::isRecording() const
{
    return m_recorder || (m_model && m_model->isRecording() && m_problem.isEmpty());
}

QString OpenSession::warning() const
{
    if (!m_model || m_model->snapshot()->info().state != SessionState::Interrupted)
        return m_problem.isEmpty() ? m_editProblem : m_problem;
    const QString end = toQString(formatDuration(double(m_model->snapshot()->range().length())));
    if (isImported(m_model->snapshot()->info()))
        return "The trace was cut short or damaged. This session holds what could be read, which covers " +
               end + ".";
    return ("This session is incomplete: it holds the first " + end +
            " of a recording that did not finish here. " + m_problem)
        .trimmed();
}

void OpenSession::stop()
{
    if (!isRecording())
        return;
    m_isStopping = true;
    if (m_recorder) {
        m_recorder->stop();
    } else {
        // A pid is trusted only while a new snapshot says that it is still this file's recorder.
        try {
            const std::optional<int> pid = m_reader->snapshot()->info().recorderPid;
            if (const int error = pid > 0 && kill(*pid, SIGTERM) != 0 ? errno : 0;
                error != 0 && error != ESRCH)
                throw Error{"cannot stop the recorder, process " + std::to_string(*pid) + ": " +
                                describeErrno(error),
                            "stop it where it was started"};
        } catch (const Error& error) {
            m_isStopping = false;
            emit stoppingFailed(toLine(error.what()));
        }
    }
    if (m_timer.isActive())
        m_timer.start(EagerIntervalMs);
    emit changed();
}

void OpenSession::poll()
{
    // Asked before the file is read, so that the reading after the recorder's end is the last one needed.
    const std::optional<int> status = m_recorder ? m_recorder->exitStatus() : std::nullopt;
    m_read.restart(
        [reader = m_reader, path = m_path, mayBeAbsent = m_request && !m_reader,
         isArriving = m_recorder && !status && !remoteOf(*m_request).host.empty()](std::stop_token) {
            Reading reading;
            // A session that has arrived may still be getting its symbols.
            if (isArriving)
                reading.progress = toLine(readFile(progressPathOf(path)).value_or(""));
            else if (!mayBeAbsent || exists(path))
                reading = Reading::of(reader ? reader : std::make_shared<SessionReader>(path));
            trimOutput(path);
            reading.output = readOutputTail(path);
            return reading;
        },
        [this, status](Reading reading) { take(std::move(reading), status); });
}

void OpenSession::take(Reading reading, std::optional<int> recorderStatus)
{
    m_output = std::move(reading.output);
    if (!reading.progress.isEmpty())
        m_progress = std::move(reading.progress);
    m_problem.clear();
    if (recorderStatus)
        m_recorder.reset();
    const QString complaint = recorderStatus ? complaintIn(m_output) : QString{};
    if (!reading.snapshot && recorderStatus) {
        emit failed(!complaint.isEmpty() ? complaint
                    : m_isStopping       ? QString{"the recording was stopped before it began"}
                                         : QString{"the recorder ended with status %1. %2"}
                                         .arg(*recorderStatus)
                                         .arg(m_output.right(500)));
        return;
    }

    if (reading.snapshot) {
        if (reading.snapshot->info().state == SessionState::Interrupted && !complaint.isEmpty())
            m_problem = toSentence(complaint);
        m_reader = std::move(reading.reader);
        m_byteSize = reading.byteSize;
        if (m_model) {
            m_model->setSnapshot(std::move(reading.snapshot));
        } else {
            m_import.reset();
            m_model = std::make_unique<SessionModel>(std::move(reading.snapshot));
            connect(m_model.get(), &SessionModel::edited, this, [this] {
                m_isEdited = m_areEditsUnwritten = true;
                writeEdits();
            });
            addToRecent(m_path);
            rememberImport(m_path, m_traceStamp);
            emit opened();
        }
    }
    if (isRecording())
        m_timer.start(m_model && !m_isStopping ? LiveIntervalMs : EagerIntervalMs);
    writeEdits();
    emit changed();
}

void OpenSession::writeEdits()
{
    if (!m_areEditsUnwritten || isRecording())
        return;
    m_writeEdits.refresh(
        [path = m_path, data = m_model->snapshot()](std::stop_token) {
            saveEdits(path, data->info());
            return data;
        },
        [this](const SnapshotPtr& written) {
            m_areEditsUnwritten = written != m_model->snapshot();
            if (!std::exchange(m_editProblem, {}).isEmpty())
                emit changed();
        });
}

void OpenSession::handleFailure(const QString& message)
{
    if (m_recorder && m_recorder->exitStatus())
        m_recorder.reset();
    if (!m_model && !m_recorder) {
        emit failed(message);
        return;
    }
    m_problem = "The views have stopped following the recording. " + toSentence(message);
    if (m_recorder || m_model->isRecording())
        m_timer.start(LiveIntervalMs);
    emit changed();
}

bool OpenSession::isAllSaved() const
{
    return !isUnsaved(m_path) && !isRecording() && m_editProblem.isEmpty();
}

void OpenSession::saveAs(const std::string& target)
{
    if (std::error_code ignored;
        std::filesystem::equivalent(target, m_recordedPath, ignored) && isUnsaved(m_recordedPath)) {
        emit savingFailed("this is the unsaved recording itself; choose another name or folder");
        return;
    }
    m_save.restart(
        [reader = m_reader, target, isFinished = !isRecording(),
         edited = m_isEdited ? m_model->snapshot() : nullptr](std::stop_token stop) {
            reader->saveAs(target, true, stop);
            if (edited)
                saveEdits(target, edited->info());
            return isFinished ? Reading::of(std::make_shared<SessionReader>(target)) : Reading{};
        },
        [this, target](Reading copy) {
            addToRecent(target);
            if (copy.snapshot) {
                if (isBaseline(m_path))
                    starBaseline(target);
                m_path = target;
                m_areEditsUnwritten = m_isEdited;
                copy.output = m_output;
                take(std::move(copy), {});
            }
            emit saved(toLine(target));
        });
}

void OpenSession::cancelImport()
{
    if (!m_import)
        return;
    m_import.reset();
    m_read.cancel();
    emit failed({});
}

void OpenSession::cancelSaving()
{
    m_save.cancel();
}

} // namespace dwell
