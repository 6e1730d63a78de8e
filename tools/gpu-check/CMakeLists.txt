# Built from the bundle that ./pack makes, where the libraries' headers are in third-party/.
cmake_minimum_required(VERSION 3.25)
project(chronofleet_gpu_check LANGUAGES CXX)
option(ON_HOST "Run the GPU's kernels on the CPU, with no CUDA" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(root ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/soil_backends.cmake)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
include_directories(${root}/include ${root}/src)
include_directories(SYSTEM ${root}/third-party)
add_compile_definitions(FMT_HEADER_ONLY)

if(ON_HOST)
  set(THRUST_HEADERS ${root}/third-party/cccl CACHE PATH "")
  add_soil_host_gpu(backend OBJECT)
else()
  add_soil_cuda(backend OBJECT)
endif()

set(sph ${sph_folder})
file(GLOB cpu ${sph}/cpu/*.cpp)
add_executable(
  gpu_check main.cpp plain_mesh.cpp ${cpu} ${root}/src/core/spoiling.cpp ${root}/src/soil/shape.cpp
  ${root}/src/soil/solid.cpp ${sph}/material.cpp ${sph}/memory.cpp ${sph}/problem.cpp
  ${sph}/self_check.cpp ${sph}/smoothing.cpp ${sph}/stepper.cpp)
target_link_libraries(gpu_check PRIVATE backend OpenMP::OpenMP_CXX Threads::Threads)
set_target_properties(gpu_check PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
build_avx2_kernels()
