# A project that was written for Tracy and the time stats. InstallTest points it at Dwell's stand-in.
cmake_minimum_required(VERSION 3.16)
project(Instrumented C CXX)

include(FetchContent)
if(TARGET Dwell::tracy)
    set(client Dwell::tracy)
else()
    FetchContent_Declare(tracy SOURCE_DIR nowhere)
    FetchContent_MakeAvailable(tracy)
    target_compile_definitions(TracyClient PUBLIC TRACY_ON_DEMAND TRACY_NO_EXIT TRACY_CALLSTACK=8)
    set(client Tracy::TracyClient)
endif()
if(NOT TARGET Dwell::time-meas)
    find_package(Dwell REQUIRED)
endif()

add_executable(instrumented vocabulary.cpp vocabulary.c)
target_link_libraries(instrumented PRIVATE ${client} Dwell::time-meas)
