#pragma once

#include "app/gui/recording/RecordRequest.h"

#include <QObject>

class QCheckBox;
class QLineEdit;
class QWidget;

namespace dwell {

// Where the recorder runs, and with which rights.
class MachineFields : public QObject {
    Q_OBJECT

public:
    explicit MachineFields(QObject* parent);

    // Once; the result owns them.
    QWidget* makeFields();
    RecordRequest addedTo(RecordRequest request) const;
    void fill(const RecordRequest& request);

signals:
    void changed();
    // Enter was pressed in one of them.
    void accepted();

private:
    QLineEdit* m_host;
    QLineEdit* m_remoteDwell;
    QLineEdit* m_sysroot;
    QCheckBox* m_moreDetail;
};

} // namespace dwell
