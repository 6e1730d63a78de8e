set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_library(bench_models MODULE EXCLUDE_FROM_ALL models.cpp)
add_executable(serial_loop EXCLUDE_FROM_ALL serial_loop.cpp models.cpp)
target_link_libraries(bench_models PRIVATE chronofleet_model)
target_link_libraries(serial_loop PRIVATE chronofleet_model)
add_custom_target(benchmarks DEPENDS bench_models serial_loop)

add_library(vector_task MODULE EXCLUDE_FROM_ALL vector_task.cpp)
target_link_libraries(vector_task PRIVATE chronofleet_model)
add_dependencies(benchmarks vector_task)

add_executable(quadruped_loop EXCLUDE_FROM_ALL quadruped_loop.cpp)
target_link_libraries(quadruped_loop PRIVATE chronofleet_env)
add_dependencies(benchmarks quadruped_loop)

find_package(Eigen3 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
add_executable(soil_speed EXCLUDE_FROM_ALL soil_speed.cpp)
target_link_libraries(soil_speed PRIVATE chronofleet_soil Eigen3::Eigen fmt::fmt)
add_dependencies(benchmarks soil_speed)

# Never built here, but this gives clang-tidy its flags.
file(GLOB sources ${PROJECT_SOURCE_DIR}/tools/gpu-check/*.cpp)
add_library(gpu_check OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(gpu_check PRIVATE chronofleet_soil Eigen3::Eigen fmt::fmt)
