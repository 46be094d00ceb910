# dwell_air_config(TARGET CONFIG) makes the header for an AIR configuration, again whenever that changes, and
# gives TARGET and its dependents the header and Dwell::air. DWELL_PROGRAM names another `dwell` to run, as a
# cross build needs.
function(dwell_air_config target config)
    get_property(installed GLOBAL PROPERTY DWELL_INSTALLED_PROGRAM)
    if(DWELL_PROGRAM)
        set(program "${DWELL_PROGRAM}")
    elseif(NOT CMAKE_CROSSCOMPILING AND TARGET dwell)
        set(program dwell)
    elseif(NOT CMAKE_CROSSCOMPILING AND EXISTS "${installed}")
        set(program "${installed}")
    else()
        find_program(DWELL_PROGRAM dwell)
        if(NOT DWELL_PROGRAM)
            message(FATAL_ERROR "dwell_air_config needs the dwell program: install it, or set DWELL_PROGRAM")
        endif()
        set(program "${DWELL_PROGRAM}")
    endif()

    get_filename_component(config "${config}" ABSOLUTE)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}-dwell-air")
    add_custom_command(OUTPUT "${folder}/dwell_air_config.h"
        COMMAND "${program}" air-header "${config}" -o "${folder}"
        DEPENDS "${config}" "${program}" VERBATIM)
    add_custom_target(${target}-dwell-air DEPENDS "${folder}/dwell_air_config.h")
    add_dependencies(${target} ${target}-dwell-air)

    # Through properties, which suit either signature of target_link_libraries.
    get_target_property(type ${target} TYPE)
    if(NOT type STREQUAL "INTERFACE_LIBRARY")
        set_property(TARGET ${target} APPEND PROPERTY INCLUDE_DIRECTORIES "${folder}")
        set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Dwell::air)
    endif()
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES "$<BUILD_INTERFACE:${folder}>")
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Dwell::air)
endfunction()
