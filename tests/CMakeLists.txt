find_package(Eigen3 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(GTest CONFIG REQUIRED)
include(GoogleTest)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_custom_target(tests)

# A program for each layer that has C++ tests. Those of the whole product are pytest's.
foreach(layer core input numerics data search analysis exec env soil store report study workflows)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*_test.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(${layer}_test EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${layer}_test PRIVATE chronofleet_${layer} Eigen3::Eigen fmt::fmt GTest::gmock_main)
  target_compile_options(${layer}_test PRIVATE -O1)
  gtest_discover_tests(${layer}_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
  add_dependencies(tests ${layer}_test)
endforeach()

if(TARGET Chrono::Chrono_core)
  # Never built here, but this gives clang-tidy its flags.
  file(GLOB example ../examples/plugin/*.cpp ../examples/task_plugin/*.cpp ../examples/soil/*.cpp
       ../examples/program/*.cpp)
  add_library(plugin_example OBJECT EXCLUDE_FROM_ALL ${example})
  target_link_libraries(plugin_example PRIVATE chronofleet_model Chrono::Chrono_core)

  add_library(test_chrono_model MODULE EXCLUDE_FROM_ALL support/test_chrono_model.cpp)
  target_link_libraries(test_chrono_model PRIVATE chronofleet_model Chrono::Chrono_core)
  set_target_properties(test_chrono_model PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_dependencies(tests test_chrono_model)
endif()

add_library(test_models MODULE EXCLUDE_FROM_ALL support/test_models.cpp)
find_package(OpenMP REQUIRED)
target_link_libraries(test_models PRIVATE chronofleet_model OpenMP::OpenMP_CXX)
set_target_properties(test_models PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_dependencies(tests test_models)
target_compile_definitions(exec_test PRIVATE TEST_MODELS="../tests/libtest_models.so")

add_library(test_tasks MODULE EXCLUDE_FROM_ALL support/test_tasks.cpp)
target_link_libraries(test_tasks PRIVATE chronofleet_model)
set_target_properties(test_tasks PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_dependencies(tests test_tasks)

include(soil/gpu.cmake)
add_subdirectory(fuzz)
