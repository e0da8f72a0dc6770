# An application of its own, which the tests build against the installed library.
cmake_minimum_required(VERSION 3.25)
project(example LANGUAGES CXX)

find_package(scanbound 0.1 REQUIRED)
add_executable(example example.cpp)
target_link_libraries(example PRIVATE scanbound::scanbound)
