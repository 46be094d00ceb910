#pragma once

#include "app/gui/stacks/FlameWidget.h"
#include "app/gui/views/Panel.h"

class QCheckBox;
class QComboBox;
class QLineEdit;

namespace dwell {

// The flame graph, with the controls of the whole Stacks view.
class FlamePanel : public Panel {
    Q_OBJECT

public:
    explicit FlamePanel(ProfileSource& source);

    bool hasCosts() const { return m_hasCosts; }

private:
    Work work() override;
    void present(std::shared_ptr<ProfileTree> tree, const QString& scope);
    void addControls();
    void takeOptions();
    void followSession();
    void search();

    ProfileSource& m_source;
    FlameWidget* m_flame;
    QComboBox* m_kind;
    QCheckBox* m_inverted;
    QCheckBox* m_byThread;
    QCheckBox* m_inFull;
    QLineEdit* m_search;
    QLabel* m_matched;
    Job<Matches> m_searchJob;
    bool m_isKindChosen = false;
    bool m_hasCosts = false;
};

// In the order of CostKind.
QComboBox* makeCostKindList();

} // namespace dwell
