# The probe builds alone too: point CMake, add_subdirectory or FetchContent at this folder.
cmake_minimum_required(VERSION 3.16)
project(DwellProbe VERSION 0.1.0 LANGUAGES C)

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.c)

function(dwell_probe_library target alias type)
    add_library(${target} ${type} ${sources})
    add_library(Dwell::${alias} ALIAS ${target})
    target_include_directories(${target} PUBLIC
        $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64)
    target_link_libraries(${target} PRIVATE ${CMAKE_THREAD_LIBS_INIT})
    # Its cost must not depend on how the program around it is built.
    target_compile_options(${target} PRIVATE -O2)
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME dwell EXPORT_NAME ${alias} C_STANDARD 11 C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
    install(TARGETS ${target} EXPORT DwellTargets)
endfunction()

# Shared by default, so that an executable and its libraries use one stack of zones.
dwell_probe_library(dwell-probe probe SHARED)
set_target_properties(dwell-probe PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
# It must outlive a plug-in that loaded it: threads keep pointers into it.
target_link_options(dwell-probe PRIVATE -Wl,-z,nodelete)
dwell_probe_library(dwell-probe-static probe-static STATIC)

install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/dwell-probe)

set(packageFolder ${CMAKE_INSTALL_LIBDIR}/cmake/Dwell)
install(EXPORT DwellTargets NAMESPACE Dwell:: DESTINATION ${packageFolder})
file(RELATIVE_PATH packageToPrefix ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/Dwell ${CMAKE_INSTALL_PREFIX})
configure_file(package/DwellConfig.cmake.in DwellConfig.cmake @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/DwellConfig.cmake package/DwellAir.cmake DESTINATION ${packageFolder})
write_basic_package_version_file(DwellConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/DwellConfigVersion.cmake DESTINATION ${packageFolder})

# Paths are relative to the .pc file, so it works from any prefix.
file(RELATIVE_PATH pkgconfigToInclude ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(package/dwell.pc.in dwell.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/dwell.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The headers in dropins/NAME, as Dwell::NAME and dwell-NAME.pc. They bear other libraries' names, so each set
# is installed in a folder of its own. Further arguments are macros to define.
function(dwell_drop_in name description)
    add_library(dwell-${name} INTERFACE)
    add_library(Dwell::${name} ALIAS dwell-${name})
    set_target_properties(dwell-${name} PROPERTIES EXPORT_NAME ${name})
    target_include_directories(dwell-${name} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/dropins/${name}>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/dwell/${name}>)
    target_compile_definitions(dwell-${name} INTERFACE ${ARGN})
    target_link_libraries(dwell-${name} INTERFACE dwell-probe)
    install(TARGETS dwell-${name} EXPORT DwellTargets)
    install(DIRECTORY dropins/${name} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/dwell)
    list(TRANSFORM ARGN PREPEND -D OUTPUT_VARIABLE flags)
    list(JOIN flags " " flags)
    configure_file(package/drop-in.pc.in dwell-${name}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/dwell-${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

dwell_drop_in(air "AIR's calls, recorded by the Dwell profiler")
include(package/DwellAir.cmake)
dwell_drop_in(time-meas "OpenAirInterface's time stats, over the Dwell profiler's timer")
dwell_drop_in(tracy "Tracy's macros, recorded by the Dwell profiler" TRACY_ENABLE)
install(DIRECTORY package/tracy DESTINATION ${CMAKE_INSTALL_DATADIR}/dwell)
