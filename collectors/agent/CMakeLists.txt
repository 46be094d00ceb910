if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$" OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c wrappers/*.c)
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/wrappers/versions.map)
add_library(dwell-agent MODULE ${sources})
target_compile_definitions(dwell-agent PRIVATE _GNU_SOURCE)
# It runs inside other people's programs, however Dwell itself is built. Wrappers rely on tail calls to stay out
# of stacks, and binding a symbol late would take more stack than a signal handler may have.
dwell_unsanitized(dwell-agent)
target_compile_options(dwell-agent PRIVATE -O2 -U_FORTIFY_SOURCE -ftls-model=initial-exec)
target_link_options(dwell-agent PRIVATE -Wl,-z,now -Wl,--version-script=${versions})
set_target_properties(dwell-agent PROPERTIES LINK_DEPENDS ${versions}
    C_STANDARD 11 C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/dwell)
install(TARGETS dwell-agent DESTINATION libexec/dwell)
add_dependencies(dwell-collectors dwell-agent)

# The recorder judges the program that it launches as the agent does the later ones.
target_sources(dwell-collectors PRIVATE programs.c)
set_source_files_properties(programs.c TARGET_DIRECTORY dwell-collectors PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE)
target_compile_definitions(dwell-collectors PRIVATE DWELL_HAS_AGENT)
