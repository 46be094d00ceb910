find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Curses REQUIRED IMPORTED_TARGET ncursesw)

file(GLOB_RECURSE files CONFIGURE_DEPENDS *.cpp *.h)
add_executable(dwell ${files})
dwell_compile_by_folder(dwell ${files})
target_link_libraries(dwell PRIVATE dwell-storage dwell-collectors CLI11::CLI11 PkgConfig::Curses)
# The work is done in the libraries, and parsing arguments is not worth the optimiser's half minute.
target_compile_options(dwell PRIVATE -O1)
install(TARGETS dwell DESTINATION bin)
