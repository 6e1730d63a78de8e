cmake_minimum_required(VERSION 3.25)
project(chronofleet VERSION 0.2.0 LANGUAGES CXX)

option(CHRONOFLEET_DEVELOP "Build the tests and benchmarks" OFF)
option(CHRONOFLEET_UNITY "Compile several sources as one, which is far quicker" ON)
option(CHRONOFLEET_PYTHON "Build the Python package" ON)
option(CHRONOFLEET_CHRONO "Build the built-in models if Chrono is found" ON)
option(CHRONOFLEET_CUDA "Build the SPH soil for NVIDIA GPUs too, which needs the CUDA toolkit" OFF)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "chronofleet runs on Linux. On Windows, use WSL 2.")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# No -march or -mavx2: Chrono is built with 16-byte Eigen alignment, and a mismatch corrupts the heap.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wconversion;-Wshadow;$<$<CONFIG:Release>:-O2>>")
set(no_undefined_symbols LINKER:--no-undefined)
if(CHRONOFLEET_SANITIZE)
  include(cmake/sanitizers.cmake)
endif()

# The build tree has the layout of an installation, so the helper programs are found alike in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/.. $ORIGIN/../lib)
if(SKBUILD)
  # From lib/pythonX.Y/site-packages/chronofleet/..., the libraries of whichever environment it is in.
  list(APPEND CMAKE_INSTALL_RPATH $ORIGIN/lib $ORIGIN/../../.. $ORIGIN/../../../.. $ORIGIN/../../../../..)
endif()
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

if(CHRONOFLEET_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  # A conda environment has the C++ libraries beside its Python.
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(sys.base_prefix, end='')"
                  OUTPUT_VARIABLE python_prefix)
  list(APPEND CMAKE_PREFIX_PATH ${python_prefix})
endif()

include(cmake/layers.cmake)
include(cmake/soil_backends.cmake)
add_subdirectory(src)
if(CHRONOFLEET_PYTHON)
  add_subdirectory(python)
endif()
include(cmake/package.cmake)

if(CHRONOFLEET_DEVELOP)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench/native)
endif()
