#pragma once

#include <QObject>

#include <deque>
#include <functional>
#include <vector>

class QWidget;

namespace dwell {

// Where the user has been in the widgets below its owner: which view, and how far zoomed in.
class History : public QObject {
    Q_OBJECT

public:
    // Exchanges what is shown with what it holds, so that a second call undoes the first.
    using Swap = std::function<void()>;

    explicit History(QWidget& owner);

    // Adds a step to the nearest history above the widget, if there is one.
    static void record(const QWidget& widget, Swap swap);
    // The next swap belongs to the last step, as when a link turns to the timeline and then zooms.
    void joinNext() { m_joinsNext = true; }

    bool canGoBack() const { return !m_earlier.empty(); }
    bool canGoForward() const { return !m_later.empty(); }
    void goBack() { travel(m_earlier, m_later); }
    void goForward() { travel(m_later, m_earlier); }

signals:
    void changed();

private:
    using Steps = std::deque<std::vector<Swap>>;

    void add(Swap swap);
    void travel(Steps& from, Steps& to);

    Steps m_earlier;
    Steps m_later;
    bool m_joinsNext = false;
    bool m_isTravelling = false;
};

} // namespace dwell
