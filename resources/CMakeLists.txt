find_package(Threads REQUIRED)

add_executable(dwell-example example/radio.cpp)
target_link_libraries(dwell-example PRIVATE Dwell::probe-static Threads::Threads)
dwell_unsanitized(dwell-example)
set_target_properties(dwell-example PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/dwell)
install(TARGETS dwell-example DESTINATION libexec/dwell)
