#include "app/gui/start/MachineFields.h"

#include "app/gui/widgets/Widgets.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QLineEdit>

namespace dwell {

MachineFields::MachineFields(QObject* parent)
    : QObject{parent},
      m_host{makeField("host", "this one, or user@board", "Machine")},
      m_remoteDwell{makeField("remoteDwell", "dwell, or its path", "Dwell there")},
      m_sysroot{makeField("sysroot", "none, or a local folder", "Sysroot")},
      m_moreDetail{new QCheckBox{"Record with more detail"}}
{
    m_host->setToolTip(
        "Records there through your own ssh and its configuration. Dwell must be installed there.");
    m_remoteDwell->setToolTip("How that machine's shell starts dwell, like ~/dwell/bin/dwell or sudo dwell");
    m_sysroot->setToolTip(
        "A folder on this machine with that machine's programs and libraries, or their debug files");
    m_moreDetail->setObjectName("moreDetail");
    m_moreDetail->setToolTip(
        "Adds wake-ups, kernel stacks and exact waits. Asks for an administrator's password, and "
        "raises only the recorder: the program still runs as you.");
    for (QLineEdit* field : {m_host, m_remoteDwell, m_sysroot}) {
        connect(field, &QLineEdit::textChanged, this, &MachineFields::changed);
        connect(field, &QLineEdit::returnPressed, this, &MachineFields::accepted);
    }
    connect(m_moreDetail, &QCheckBox::toggled, this, &MachineFields::changed);
}

QWidget* MachineFields::makeFields()
{
    auto* there = new QWidget;
    QBoxLayout* remoteRow = makeRow(there);
    for (const auto& [title, field] : {std::pair{"Dwell there", m_remoteDwell}, {"Sysroot", m_sysroot}}) {
        remoteRow->addSpacing(8);
        remoteRow->addWidget(makeLabel(title));
        remoteRow->addWidget(field, 1);
    }
    auto* here = new QWidget;
    QBoxLayout* localRow = makeRow(here);
    localRow->addSpacing(12);
    localRow->addWidget(m_moreDetail, 1);

    m_host->setFixedWidth(m_host->fontMetrics().averageCharWidth() * 30);
    auto* fields = new QWidget;
    QBoxLayout* row = makeRow(fields);
    row->addWidget(m_host);
    row->addWidget(here, 1);
    row->addWidget(there, 1);

    there->hide();
    connect(m_host, &QLineEdit::textChanged, this, [here, there](const QString& host) {
        here->setVisible(host.trimmed().isEmpty());
        there->setVisible(here->isHidden());
    });
    return fields;
}

RecordRequest MachineFields::addedTo(RecordRequest request) const
{
    request.host = m_host->text();
    request.remoteDwell = m_remoteDwell->text();
    request.sysroot = m_sysroot->text();
    request.wantsMoreDetail = m_moreDetail->isChecked();
    return request;
}

void MachineFields::fill(const RecordRequest& request)
{
    m_host->setText(request.host);
    m_remoteDwell->setText(request.remoteDwell);
    m_sysroot->setText(request.sysroot);
    m_moreDetail->setChecked(request.wantsMoreDetail);
}

} // namespace dwell
