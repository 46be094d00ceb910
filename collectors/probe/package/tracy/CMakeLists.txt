# Stands in for Tracy's source tree, through FETCHCONTENT_SOURCE_DIR_TRACY or add_subdirectory.
cmake_minimum_required(VERSION 3.16)
project(Tracy LANGUAGES C)

if(TARGET Dwell::tracy)
    # The project has found Dwell already.
elseif(EXISTS ${CMAKE_CURRENT_LIST_DIR}/../../src/layout.h)
    add_subdirectory(../.. dwell-probe EXCLUDE_FROM_ALL)
else()
    find_package(Dwell REQUIRED HINTS ${CMAKE_CURRENT_LIST_DIR}/../../..)
endif()

# A real library, since projects set options on it and install it.
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/TracyClient.c CONTENT "extern int dwell_tracy_client;\n")
add_library(TracyClient STATIC ${CMAKE_CURRENT_BINARY_DIR}/TracyClient.c)
add_library(Tracy::TracyClient ALIAS TracyClient)
install(TARGETS TracyClient EXPORT TracyTargets ARCHIVE DESTINATION lib EXCLUDE_FROM_ALL)
install(EXPORT TracyTargets NAMESPACE Tracy:: DESTINATION share/Tracy EXCLUDE_FROM_ALL)

target_link_libraries(TracyClient PUBLIC $<BUILD_INTERFACE:Dwell::probe>)
foreach(target Dwell::tracy Dwell::probe)
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    target_include_directories(TracyClient SYSTEM PUBLIC "$<BUILD_INTERFACE:${folders}>")
endforeach()
option(TRACY_ENABLE "Make Tracy's macros record to Dwell" ON)
if(TRACY_ENABLE)
    target_compile_definitions(TracyClient PUBLIC TRACY_ENABLE)
endif()
