/* The one variable of time_meas.h, for programs that do not define it. SPDX-License-Identifier: MIT */
__attribute__((visibility("default"), weak)) int cpu_meas_enabled;
