#pragma once

#include <QElapsedTimer>
#include <QTimer>

#include <functional>

namespace dwell {

// Makes what follows a recording rest after each answer, to leave the CPUs to the program being recorded.
class Pace {
public:
    // A rest is so many times as long as the work before it. `resume` is called when it is over.
    Pace(int restFactor, std::function<void()> resume) : m_restFactor{restFactor}
    {
        m_rest.setSingleShot(true);
        m_rest.callOnTimeout(&m_rest, std::move(resume));
    }

    void beginWork() { m_sinceBegun.start(); }
    void endWork() { m_rest.start(int(m_restFactor * m_sinceBegun.elapsed())); }
    bool isResting() const { return m_rest.isActive(); }

private:
    int m_restFactor;
    QElapsedTimer m_sinceBegun;
    QTimer m_rest;
};

} // namespace dwell
