# A stand-in for NVIDIA's driver, so that its faults can be tested on any machine.
add_library(fake_driver SHARED fake_driver.cpp)
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

add_suite(driver driver_test.cpp)
add_dependencies(driver fake_driver)
target_compile_definitions(driver PRIVATE FAKE_DRIVER="$<TARGET_FILE:fake_driver>")
target_link_libraries(driver PRIVATE ${CMAKE_DL_LIBS})
