#pragma once

#include <QObject>

#include <functional>
#include <memory>
#include <stop_token>

namespace dwell {

// The part of Job that does not depend on its result.
class JobBase : public QObject {
    Q_OBJECT

public:
    JobBase();
    ~JobBase() override;

    bool isBusy() const { return m_isBusy; }
    // Nothing that was asked for so far will be delivered.
    void cancel();

signals:
    void busyChanged(bool isBusy);
    // The work threw, so `done` is not called. The message is plain text.
    void failed(const QString& message);

protected:
    using Delivery = std::function<void()>;
    using Task = std::function<Delivery(std::stop_token)>;

    void start(Task task);
    void startWhenIdle(Task task);

private:
    struct Mailbox;

    Q_INVOKABLE void openLetter();
    void finish(const Delivery& delivery, const QString& failure);
    void setBusy(bool isBusy);

    std::shared_ptr<Mailbox> m_mailbox;
    std::stop_source m_stop;
    Task m_waiting;
    bool m_isBusy = false;
};

// Runs `work` on another thread and passes its result to `done` on this one. Destroying the job cancels it
// without waiting, so `work` must own all that it uses; `done` may use whatever outlives the job.
template <typename Result>
class Job : public JobBase {
public:
    using Work = std::function<Result(std::stop_token)>;
    using Done = std::function<void(Result)>;

    // For a new question: earlier work is cancelled and its result dropped.
    void restart(Work work, Done done) { start(taskOf(std::move(work), std::move(done))); }

    // For the same question about newer data: work under way is delivered first, and then the latest refresh
    // runs. A recording that grows faster than the work can answer therefore still gets answers.
    void refresh(Work work, Done done) { startWhenIdle(taskOf(std::move(work), std::move(done))); }

private:
    static Task taskOf(Work work, Done done)
    {
        return [work = std::move(work), done = std::move(done)](std::stop_token stop) -> Delivery {
            return [done, result = std::make_shared<Result>(work(std::move(stop)))] {
                done(std::move(*result));
            };
        };
    }
};

} // namespace dwell
