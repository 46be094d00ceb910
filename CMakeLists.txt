# Inside another project, as through FetchContent, this is the probe alone, which needs only a C compiler.
if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    add_subdirectory(collectors/probe)
    return()
endif()

cmake_minimum_required(VERSION 3.25)
project(Dwell VERSION 0.1.0 DESCRIPTION "A profiling workbench for Linux" LANGUAGES C CXX)

option(DWELL_GUI "Build the window (needs Qt 6 and QCustomPlot)" ON)
option(DWELL_TESTS "Build the tests and benchmarks" ON)
set(DWELL_SANITIZE "" CACHE STRING "Value for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(DWELL_SANITIZE)
    # Programs that are recorded opt out: the agent stays out of a sanitized one, and its stacks differ.
    set(isSanitized "$<NOT:$<BOOL:$<TARGET_PROPERTY:DWELL_UNSANITIZED>>>")
    set(flags -Og -fsanitize=${DWELL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
    add_compile_options("$<${isSanitized}:${flags}>")
    add_link_options("$<${isSanitized}:-fsanitize=${DWELL_SANITIZE}>")
endif()
function(dwell_unsanitized)
    set_target_properties(${ARGN} PROPERTIES DWELL_UNSANITIZED ON)
endfunction()

find_program(CCACHE ccache)
if(CCACHE)
    set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
endif()
find_program(MOLD mold)
if(MOLD AND NOT CMAKE_CROSSCOMPILING)
    # By default mold returns while a child still has the output open, which cannot be run until then.
    add_link_options(-fuse-ld=mold -Wl,--no-fork)
endif()

# The build folder is laid out like an installation, so programs find each other the same way in both.
include(GNUInstallDirs)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Compiles the sources of each folder as one unit. Reading the standard and Qt headers once a folder cuts the
# build and clang-tidy to a third; the price is that file-local names must differ within a folder.
function(dwell_compile_by_folder target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    # GCC takes the sources for headers, where a file-local type in a class would be a mistake.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
    # Keeps the checkout's path out of assertions, so that ccache serves every checkout.
    target_compile_options(${target} PRIVATE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
    foreach(file ${ARGN})
        cmake_path(GET file PARENT_PATH folder)
        cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        string(MAKE_C_IDENTIFIER ${folder} group)
        set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()

# A library of every source file in the given folders and below them.
function(dwell_library name)
    list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE sourcePatterns)
    list(TRANSFORM ARGN APPEND "/*.h" OUTPUT_VARIABLE headerPatterns)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${sourcePatterns} ${headerPatterns})
    list(FILTER files EXCLUDE REGEX "/main\\.cpp$")
    add_library(${name} STATIC ${files})
    dwell_compile_by_folder(${name} ${files})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
endfunction()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME cli)
add_subdirectory(core)
add_subdirectory(storage)
add_subdirectory(collectors)
add_subdirectory(app/cli)
add_subdirectory(resources)
if(DWELL_GUI)
    add_subdirectory(app/gui)
endif()
add_subdirectory(resources/package)
if(DWELL_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
