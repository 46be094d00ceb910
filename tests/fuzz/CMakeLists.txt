dwell_library(dwell-fuzz-targets .)
set_target_properties(dwell-fuzz-targets PROPERTIES EXCLUDE_FROM_ALL ON)
target_link_libraries(dwell-fuzz-targets PUBLIC dwell-test-support)
target_link_libraries(dwell-tests PRIVATE dwell-fuzz-targets)

# Without libFuzzer its entry points are only compiled, for the linters.
if(DWELL_SANITIZE MATCHES "fuzzer")
    add_executable(dwell-fuzz main.cpp)
    target_link_options(dwell-fuzz PRIVATE -fsanitize=fuzzer)
else()
    add_library(dwell-fuzz OBJECT EXCLUDE_FROM_ALL main.cpp)
    add_dependencies(dwell-all-tests dwell-fuzz)
endif()
target_link_libraries(dwell-fuzz PRIVATE dwell-fuzz-targets)
