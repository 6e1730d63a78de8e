cmake_minimum_required(VERSION 3.25)
project(bounce CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(Chrono CONFIG REQUIRED)
add_executable(bounce bounce.cpp)
target_link_libraries(bounce PRIVATE Chrono::Chrono_core)
