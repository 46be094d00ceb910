#pragma once

namespace dwell::test {

// A sanitizer reserves terabytes of addresses, and has memory of its own beside each allocation.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool IsSanitized = true;
#else
constexpr bool IsSanitized = false;
#endif

// ThreadSanitizer starts one in a process when it sees fit, so threads cannot be counted.
#ifdef __SANITIZE_THREAD__
constexpr bool HasSanitizersThread = true;
#else
constexpr bool HasSanitizersThread = false;
#endif

} // namespace dwell::test
