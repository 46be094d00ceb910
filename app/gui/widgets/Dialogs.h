#pragma once

#include <QString>

#include <functional>
#include <string>
#include <vector>

class QWidget;

namespace dwell {

// None of these waits: a nested event loop would let the caller be destroyed under its own feet. Answers
// come only while `parent` exists, and all text is plain.

// An Error's "cause; remedy" with a capital and a full stop.
QString toSentence(QString message);

void showError(QWidget* parent, const QString& title, const QString& message);

// In the status bar of the widget's window.
void announce(QWidget& widget, const QString& message);
// A report that can be copied. The details are folded away.
void showNote(QWidget* parent, const QString& title, const QString& text, const QString& details = {});
// The answer is trimmed.
void askForText(QWidget* parent, const QString& title, const QString& label, const QString& proposal,
                std::function<void(const QString&)> answered);

struct Answer {
    QString label;
    std::function<void()> action;
};

// Adds Cancel, which is the default.
void ask(QWidget* parent, const QString& question, const QString& detail, const std::vector<Answer>& answers);

using PathHandler = std::function<void(const std::string& path)>;

// The user has agreed to replace the file if it exists. Its name ends in `suffix`.
void askWhereToSave(QWidget* parent, const QString& title, const QString& stem, const QString& suffix,
                    PathHandler chosen);
void askForSessions(QWidget* parent, PathHandler chosen);
// Several, as the runs of one side of a comparison.
void askForRuns(QWidget* parent, std::function<void(const std::vector<std::string>& paths)> chosen);
void askForFolder(QWidget* parent, const QString& start, PathHandler chosen);

// Letters, digits and dashes, for a file name that needs no quoting.
QString toFileStem(const QString& text);

} // namespace dwell
