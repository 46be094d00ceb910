#pragma once

#include <QWidget>

class QButtonGroup;
class QLabel;

namespace dwell {

// How to record for a question, and which view answers it.
struct Preset {
    const char* title;
    const char* view;
    const char* stacks; // an option of `dwell record`
    const char* explanation;
    bool asksForDeadlines = false;
};

class PresetButtons : public QWidget {
    Q_OBJECT

public:
    PresetButtons();

    const Preset& chosen() const;
    // An unknown view chooses the first.
    void chooseByView(const QString& view);

signals:
    void changed();

private:
    QButtonGroup* m_buttons;
    QLabel* m_explanation;
};

} // namespace dwell
