find_package(Threads REQUIRED)

add_executable(dwell-example example/radio.cpp)
target_link_libraries(dwell-example PRIVATE Dwell::probe-static Threads::Threads)
dwell_unsanitized(dwell-example)
set_target_properties(dwell-example PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/dwell)
install(TARGETS dwell-example DESTINATION libexec/dwell)

# The programs of the tutorial, which its reader compiles. They are built here only so that the linters know their flags.
add_library(dwell-tutorial OBJECT EXCLUDE_FROM_ALL example/blur.c example/heat.c example/mixer.c example/server.c)
target_compile_options(dwell-tutorial PRIVATE -fopenmp)
target_link_libraries(dwell-tutorial PRIVATE Dwell::probe)
