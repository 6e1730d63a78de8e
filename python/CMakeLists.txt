execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
find_package(Eigen3 CONFIG REQUIRED)
target_link_libraries(_native PRIVATE chronofleet chronofleet_env chronofleet_soil chronofleet_urdf Eigen3::Eigen)
target_compile_options(nanobind-static PRIVATE -w)
build_together(_native)
build_together(nanobind-static)
set_target_properties(_native PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/chronofleet)

set(helpers ${PROJECT_BINARY_DIR}/lib/chronofleet)
configure_file(worker.py ${helpers}/worker.py COPYONLY)
install(FILES worker.py DESTINATION lib/chronofleet)

if(SKBUILD)
  # The wheel's package is the root of the installation, and its sources are added by the backend.
  install(TARGETS _native DESTINATION .)
  return()
endif()

# In a build tree or a plain installation, the packages are in python/.
set_property(TARGET _native APPEND PROPERTY INSTALL_RPATH $ORIGIN/../../lib)
install(TARGETS _native DESTINATION python/chronofleet)
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py *.pyi py.typed)
list(REMOVE_ITEM modules worker.py)
foreach(module ${modules})
  cmake_path(GET module PARENT_PATH package)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${package})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
  install(FILES ${module} DESTINATION python/${package})
endforeach()
file(CONFIGURE OUTPUT ${helpers}/python.txt CONTENT "${Python_EXECUTABLE}\n")
install(FILES ${helpers}/python.txt DESTINATION lib/chronofleet)
