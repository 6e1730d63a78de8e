cmake_minimum_required(VERSION 3.25)
project(pendulum CXX)

find_package(chronofleet CONFIG REQUIRED)
find_package(Chrono CONFIG REQUIRED)

# As a plugin, for study files.
add_library(pendulum MODULE pendulum.cpp)
target_link_libraries(pendulum PRIVATE chronofleet::model Chrono::Chrono_core)

# The same model in a program that runs its own study.
add_executable(fit_pendulum fit_pendulum.cpp pendulum.cpp)
target_link_libraries(fit_pendulum PRIVATE chronofleet::chronofleet Chrono::Chrono_core)
