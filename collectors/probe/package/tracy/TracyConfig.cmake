# For find_package(Tracy), with Tracy_DIR set to this folder.
if(NOT TARGET Tracy::TracyClient)
    add_subdirectory(${CMAKE_CURRENT_LIST_DIR} ${CMAKE_BINARY_DIR}/dwell-tracy EXCLUDE_FROM_ALL)
endif()
