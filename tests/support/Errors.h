#pragma once

#include "core/base/Error.h"

#include <QString>

namespace dwell::test {

// The text of the Error that the action throws, or nothing if it throws none.
template <typename Action>
QString errorOf(Action action)
{
    try {
        action();
    } catch (const Error& error) {
        return QString::fromUtf8(error.what());
    }
    return {};
}

} // namespace dwell::test

#define DWELL_CONTAINS(text, part)                                                                           \
    do {                                                                                                     \
        const QString& whole = (text);                                                                       \
        QVERIFY2(whole.contains(part), qPrintable(whole));                                                   \
    } while (false)
