# How the SPH soil's back ends are compiled, here and in tools/gpu-check.
cmake_path(SET sph_folder NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../src/soil/sph)

function(build_avx2_kernels)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    set_source_files_properties(${sph_folder}/cpu/kernels_avx2.cpp PROPERTIES
                                COMPILE_OPTIONS "-mavx2;-mfma" SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endfunction()

# The GPU's is one source, for CUDA or for the host. `type` is MODULE or OBJECT.
macro(add_soil_cuda target type)
  # Code for sm_80 also runs on 86 and 89, and later cards compile the PTX of 90.
  set(CMAKE_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "")
  set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
  enable_language(CUDA)
  # CMake before 3.25.2, such as Debian 12's, does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  add_library(${target} ${type} ${sph_folder}/gpu/pipeline.cu)
  set_target_properties(${target} PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Static)
  target_compile_options(
    ${target} PRIVATE --expt-relaxed-constexpr --default-stream=per-thread
    # Within two units in the last place, and with no branch.
    --prec-div=false --prec-sqrt=false --Werror=cross-execution-space-call)
endmacro()

function(add_soil_host_gpu target type)
  find_path(THRUST_HEADERS thrust/version.h REQUIRED
            PATH_SUFFIXES cccl targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include/cccl)
  add_library(${target} ${type} ${ARGN} ${sph_folder}/gpu/pipeline.cpp)
  target_include_directories(${target} SYSTEM PRIVATE ${THRUST_HEADERS})
  target_compile_definitions(${target} PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_OMP)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(${target} PRIVATE OpenMP::OpenMP_CXX)
endfunction()
