#include "app/gui/base/Job.h"

#include "core/base/Error.h"

#include <QCoreApplication>
#include <QPointer>
#include <QThreadPool>

#include <deque>
#include <mutex>

namespace dwell {
namespace {

// Qt's own pool has a thread per core, so two slow jobs could hold up all the quick ones.
QThreadPool& pool()
{
    static QPointer<QThreadPool> threads;
    if (!threads) {
        threads = new QThreadPool{QCoreApplication::instance()};
        threads->setMaxThreadCount(16);
    }
    return *threads;
}

// Work and its results change threads under standard mutexes, because ThreadSanitizer cannot see Qt's.
void runInPool(std::function<void()> work)
{
    static std::mutex mutex;
    static std::deque<std::function<void()>> waiting;
    {
        const std::scoped_lock lock{mutex};
        waiting.push_back(std::move(work));
    }
    pool().start([] {
        std::unique_lock lock{mutex};
        const std::function<void()> next = std::move(waiting.front());
        waiting.pop_front();
        lock.unlock();
        next();
    });
}

} // namespace

// Lets a worker reach the job only while the job exists.
struct JobBase::Mailbox {
    std::mutex mutex;
    JobBase* job = nullptr;
    std::deque<std::function<void()>> letters;
};

JobBase::JobBase() : m_mailbox{std::make_shared<Mailbox>()}
{
    m_mailbox->job = this;
}

JobBase::~JobBase()
{
    m_stop.request_stop();
    const std::scoped_lock lock{m_mailbox->mutex};
    m_mailbox->job = nullptr;
    m_mailbox->letters.clear();
}

void JobBase::cancel()
{
    m_stop.request_stop();
    m_waiting = {};
    setBusy(false);
}

void JobBase::start(Task task)
{
    m_stop.request_stop();
    m_stop = {};
    m_waiting = {};
    runInPool([task = std::move(task), stop = m_stop.get_token(), mailbox = m_mailbox] {
        Delivery delivery;
        QString failure;
        try {
            throwIfStopped(stop);
            delivery = task(stop);
        } catch (const std::exception& error) {
            failure = QString::fromUtf8(error.what());
        }
        const std::scoped_lock lock{mailbox->mutex};
        if (!mailbox->job)
            return;
        mailbox->letters.emplace_back([job = mailbox->job, stop, delivery, failure] {
            if (!stop.stop_requested())
                job->finish(delivery, failure);
        });
        QMetaObject::invokeMethod(mailbox->job, "openLetter", Qt::QueuedConnection);
    });
    setBusy(true);
}

void JobBase::startWhenIdle(Task task)
{
    if (m_isBusy)
        m_waiting = std::move(task);
    else
        start(std::move(task));
}

void JobBase::openLetter()
{
    std::unique_lock lock{m_mailbox->mutex};
    const std::function<void()> letter = std::move(m_mailbox->letters.front());
    m_mailbox->letters.pop_front();
    lock.unlock();
    letter();
}

void JobBase::finish(const Delivery& delivery, const QString& failure)
{
    // The delivery comes last, because it may restart or destroy this job.
    if (m_waiting)
        start(std::exchange(m_waiting, {}));
    else
        setBusy(false);

    if (!delivery) {
        emit failed(failure);
        return;
    }
    const QPointer<JobBase> self{this};
    try {
        delivery();
    } catch (const Error& error) {
        if (self)
            emit failed(QString::fromUtf8(error.what()));
    }
}

void JobBase::setBusy(bool isBusy)
{
    if (std::exchange(m_isBusy, isBusy) != isBusy)
        emit busyChanged(isBusy);
}

} // namespace dwell
