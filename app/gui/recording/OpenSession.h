#pragma once

#include "app/gui/base/Job.h"
#include "app/gui/base/SessionModel.h"
#include "app/gui/recording/RecordRequest.h"

#include <QTimer>

namespace dwell {

class RecorderProcess;
class SessionReader;
class TraceImport;

// A session file in the window, and its recorder while there is one. It follows the file as it grows. All
// reading happens on other threads. Edits to its model are written to the file once it is finished.
class OpenSession : public QObject {
    Q_OBJECT

public:
    // A trace is first imported, into what is then like a new recording. Throws Error.
    explicit OpenSession(std::string path);
    // Starts a recorder. Throws Error.
    explicit OpenSession(const RecordRequest& request);
    // A recording goes on.
    ~OpenSession() override;

    const std::string& path() const { return m_path; }
    QString title() const;
    // Set if this window started the recording.
    const std::optional<RecordRequest>& request() const { return m_request; }
    // What Run Again is to do from now on, and what the program printed. Only once it has opened.
    void amend(std::optional<RecordRequest> request, QString output)
    {
        m_request = std::move(request);
        m_output = std::move(output);
    }
    // Set if this window imported it.
    const std::string& tracePath() const { return m_tracePath; }
    // Whether it did so from this file as it is now.
    bool isImportOf(const std::string& trace) const;
    // Null unless it is being imported.
    const TraceImport* import() const { return m_import.get(); }
    // Null until `opened`.
    SessionModel* model() const { return m_model.get(); }

    bool isRecording() const;
    bool isStopping() const { return m_isStopping && isRecording(); }
    // In a file of the user's choice, to which edits are written as they are made.
    bool isAllSaved() const;
    bool isSaving() const { return m_save.isBusy(); }
    std::int64_t byteSize() const { return m_byteSize; }
    const QString& output() const { return m_output; }
    // While a recording on another machine has not arrived.
    const QString& progress() const { return m_progress; }
    // What the user must know before trusting the views; mostly empty.
    QString warning() const;

    void stop();
    // A finished session goes by its new name from then on, and one still being recorded is only copied.
    void saveAs(const std::string& target);
    void cancelSaving();
    void cancelImport();

signals:
    void opened();
    // It will never open. There is no message if the user cancelled.
    void failed(const QString& message);
    void changed();
    void saved(const QString& path);
    void savingFailed(const QString& message);
    void stoppingFailed(const QString& message);

private:
    struct Reading;

    OpenSession();
    void poll();
    void take(Reading reading, std::optional<int> recorderStatus);
    void writeEdits();
    void handleFailure(const QString& message);

    std::string m_path;
    std::string m_recordedPath; // differs from m_path once saved
    std::string m_tracePath;
    QString m_traceStamp;
    std::unique_ptr<TraceImport> m_import;
    std::optional<RecordRequest> m_request;
    std::unique_ptr<RecorderProcess> m_recorder;
    std::shared_ptr<const SessionReader> m_reader;
    std::unique_ptr<SessionModel> m_model;
    std::int64_t m_byteSize = 0;
    QString m_output;
    QString m_progress;
    QString m_problem;
    QString m_editProblem;
    bool m_isEdited = false;
    bool m_areEditsUnwritten = false;
    bool m_isStopping = false;
    QTimer m_timer;
    Job<Reading> m_read;
    Job<Reading> m_save;
    Job<SnapshotPtr> m_writeEdits;
};

} // namespace dwell
