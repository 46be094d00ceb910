block()
    set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME probe)
    add_subdirectory(probe)
endblock()
dwell_unsanitized(dwell-probe dwell-probe-static)

dwell_library(dwell-collectors air arena control import launch perf power proc recorder remote sampling symbols wrappers)
target_link_libraries(dwell-collectors PUBLIC dwell-core)
add_subdirectory(agent)

find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Zstd REQUIRED IMPORTED_TARGET libzstd)
target_link_libraries(dwell-collectors PRIVATE ZLIB::ZLIB PkgConfig::Zstd)

find_package(simdjson REQUIRED)
target_link_libraries(dwell-collectors PRIVATE simdjson::simdjson)

pkg_check_modules(Dwarf REQUIRED IMPORTED_TARGET libdw libelf liblzma)
find_library(Iberty iberty REQUIRED)
target_link_libraries(dwell-collectors PUBLIC PkgConfig::Dwarf PRIVATE ${Iberty} ${CMAKE_DL_LIBS})
