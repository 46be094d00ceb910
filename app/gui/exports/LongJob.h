#pragma once

#include <QString>

#include <functional>
#include <stop_token>

class QWidget;

namespace dwell {

struct LongJob {
    using Progress = std::function<void(double share)>;

    QString title;   // of its dialogs
    QString label;   // plain text
    QString failure; // the title of an error
    // Runs on another thread, and must own all that it uses. What it returns runs on this one.
    std::function<std::function<void()>(std::stop_token, Progress)> work;
    bool isModal = false; // for work on a file that the window must not touch meanwhile
};

// With a progress bar and Cancel, beside the window. It ends with `parent`.
void startLongJob(QWidget& parent, const LongJob& job);

} // namespace dwell
