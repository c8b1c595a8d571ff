# A user's project. It finds an installed Sheaf, or fetches one from SHEAF_URL.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(SHEAF_URL)
  include(FetchContent)
  FetchContent_Declare(sheaf GIT_REPOSITORY ${SHEAF_URL} GIT_TAG main)
  FetchContent_MakeAvailable(sheaf)
else()
  find_package(sheaf 0.1 REQUIRED)
endif()

add_executable(strict main.cpp)
target_link_libraries(strict PRIVATE sheaf::sheaf)
add_executable(relaxed main.cpp)
target_link_libraries(relaxed PRIVATE sheaf::relaxed)
add_executable(ranges ranges.cpp)
target_link_libraries(ranges PRIVATE sheaf::range)
