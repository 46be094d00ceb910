add_subdirectory(probe)

dwell_library(dwell-collectors air arena control perf proc recorder)
target_link_libraries(dwell-collectors PUBLIC dwell-core)
