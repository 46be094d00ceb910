#pragma once

#include "core/builders/FrequencyBuilder.h"
#include "tests/support/SessionFixture.h"

namespace dwell::test {

// 100 ms of two CPUs in one domain, with figures that can be worked out by hand. Times are in ms.
//   frequency     10: a marker of 500 MHz; 40: 1000; 70: 1000 again; 85: 500
//   CPU 0         20: idle; 30: active; 60: idle; 90: active
//   CPU 1         50: active; 80: idle
//   clock "bus"   10: on; 20: 100 MHz; 50: off; 60: 200 MHz; 70: on
//   overutilized  40: 1; 45: 1; 80: 0
// "app" runs on CPU 0 whenever that is not idle, with a zone "decode" from 35 to 65. "worker" runs on CPU 1.
struct WorkedFrequencies : SessionFixture {
    WorkedFrequencies()
    {
        FrequencyBuilder power{builder(), Source::Import};
        for (const int cpu : {0, 1}) {
            power.frequencyMarked(10 * Ms, cpu, 500'000);
            power.frequencyChanged(40 * Ms, cpu, 1'000'000);
            power.frequencyChanged(70 * Ms, cpu, 1'000'000);
            power.frequencyChanged(85 * Ms, cpu, 500'000);
            power.frequencyMarked(99 * Ms, cpu, 123'000);
        }
        constexpr std::int64_t Exit = 4294967295;
        const std::array<std::int64_t, 3> idle[] = {{20, 0, 0},    {30, 0, Exit}, {60, 0, 1},
                                                    {90, 0, Exit}, {50, 1, Exit}, {80, 1, 0}};
        for (const auto& [time, cpu, state] : idle)
            power.idleChanged(time * Ms, int(cpu), state);
        power.clockSwitched(10 * Ms, "bus", true);
        power.clockRateChanged(20 * Ms, "bus", 100'000'000);
        power.clockSwitched(50 * Ms, "bus", false);
        power.clockRateChanged(60 * Ms, "bus", 200'000'000);
        power.clockSwitched(70 * Ms, "bus", true);
        for (const Nanos time : {40, 45, 80})
            power.overutilizedChanged(time * Ms, time < 80);
        power.finish(100 * Ms);

        for (const auto& [begin, end] : {std::pair{0, 20}, {30, 60}, {90, 100}})
            builder()
                .lane(track(app, Role::Running))
                .append({.start = begin * Ms, .end = end * Ms, .value = 0});
        builder().lane(track(worker, Role::Running)).append({.start = 50 * Ms, .end = 80 * Ms, .value = 1});
        addZone(app, 0, "decode", {35 * Ms, 65 * Ms});
        data = finish(100 * Ms);
    }

    ThreadId app = addThread("app");
    ThreadId worker = addThread("worker");
    SnapshotPtr data;
};

} // namespace dwell::test
