#pragma once

#include <QStringList>

namespace dwell::bench {

// Runs every task on every shape of session, or those that the arguments choose. Returns the exit status.
int runMatrix(const QStringList& arguments);

} // namespace dwell::bench
