dwell_tests(dwell-gui-tests .)
target_link_libraries(dwell-gui-tests PRIVATE dwell-window)
add_dependencies(dwell-gui-tests dwell-gui dwell-tutorial)
