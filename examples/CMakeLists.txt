find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED)

add_executable(poisson poisson.cpp)
target_link_libraries(poisson PRIVATE sheaf::sheaf fmt::fmt OpenMP::OpenMP_CXX)

add_executable(nist nist.cpp)
target_link_libraries(nist PRIVATE sheaf::sheaf fmt::fmt)
