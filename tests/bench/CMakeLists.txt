if(NOT DWELL_GUI)
    return()
endif()

file(GLOB files CONFIGURE_DEPENDS *.cpp matrix/*.cpp)
add_executable(dwell-bench EXCLUDE_FROM_ALL ${files})
dwell_compile_by_folder(dwell-bench ${files})
target_link_libraries(dwell-bench PRIVATE dwell-test-support dwell-collectors dwell-window)
add_dependencies(dwell-bench dwell dwell-test-targets)

# The loads that PeerBench also compiles against the peers themselves.
add_executable(peer-tracy EXCLUDE_FROM_ALL peers/tracy.cpp)
target_link_libraries(peer-tracy PRIVATE Dwell::tracy)
add_executable(peer-air EXCLUDE_FROM_ALL peers/air.cpp)
target_include_directories(peer-air PRIVATE ${PROJECT_SOURCE_DIR}/collectors/probe/dropins/air/air)
dwell_air_config(peer-air peers/air.cfg)
set_target_properties(peer-tracy peer-air PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/targets)
add_dependencies(dwell-bench peer-tracy peer-air)
