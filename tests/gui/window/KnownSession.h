#pragma once

#include "tests/support/SessionFixture.h"

namespace dwell::test {

inline const std::string OddName = "<b>a&b</b> \"=1+1\"";

// One second with figures that can be worked out by hand.
// "radio" (100) has a zone "decode" at the start of each millisecond, and runs for the first 600 µs of it.
//   The zones last 100 to 109 µs, except that those at 250, 500 and 750 ms last 800, 900 and 700 µs.
// The thread with the odd name (101) runs for the first 250 ms, waits for 250 ms more, and has ten zones of
//   2 ms with the same odd name.
// There are a hundred frames "slot" of 10 ms, and one message at 300 ms.
struct KnownSession : SessionFixture {
    KnownSession()
    {
        const ThreadId radio = addThread("radio");
        const ThreadId odd = addThread(OddName);
        const auto add = [this](TrackId id, TimeRange range, NameId name = NameId::None) {
            builder().lane(id).append({.start = range.begin, .end = range.end, .name = name});
        };
        const std::map<Nanos, Nanos> slow{{250, 800}, {500, 900}, {750, 700}};
        for (Nanos index = 0; index < 1000; ++index) {
            const Nanos start = index * Millisecond;
            addZone(
                radio, 0, "decode",
                {start, start + (slow.contains(index) ? slow.at(index) : 100 + index % 10) * Microsecond});
            add(track(radio, Role::Running), {start, start + 600 * Microsecond});
            if (index % 10 == 0)
                add(track(Role::Frames, Shape::Spans, "slot"), {start, start + 10 * Millisecond},
                    builder().intern("slot"));
            if (index % 100 == 0)
                addZone(odd, 0, OddName, {start, start + 2 * Millisecond});
        }
        track(radio, Role::Runnable);
        add(track(odd, Role::Running), {0, 250 * Millisecond});
        add(track(odd, Role::Runnable), {250 * Millisecond, 500 * Millisecond});
        builder()
            .lane(track(odd, Role::Messages, Shape::Marks))
            .append({300 * Millisecond, 300 * Millisecond}, OddName);
        finish(Second);
    }

    QString file() const { return QString::fromStdString(path()); }
};

} // namespace dwell::test
