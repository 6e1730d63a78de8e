cmake_minimum_required(VERSION 3.25)
project(drop_ball CXX)

find_package(chronofleet CONFIG REQUIRED)
find_package(Chrono CONFIG REQUIRED)

add_executable(drop_ball drop_ball.cpp)
target_link_libraries(drop_ball PRIVATE chronofleet::soil Chrono::Chrono_core)
