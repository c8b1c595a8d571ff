add_executable(device_query_bench main.cpp)
target_link_libraries(device_query_bench PRIVATE sheaf::query sheaf::jit fmt::fmt)
