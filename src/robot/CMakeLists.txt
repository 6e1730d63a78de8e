# It links Chrono, so it is a plugin, which is loaded only for a robot.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(chronofleet_robots MODULE ${sources})
target_link_libraries(chronofleet_robots PRIVATE chronofleet_soil chronofleet_urdf fmt::fmt Chrono::Chrono_core)
target_link_options(chronofleet_robots PRIVATE ${no_undefined_symbols})
target_compile_options(chronofleet_robots PRIVATE $<$<CONFIG:Release>:-O3>)
set_target_properties(chronofleet_robots PROPERTIES CXX_VISIBILITY_PRESET hidden)
build_together(chronofleet_robots)
# The only source that includes Chrono's headers.
set_source_files_properties(joint_space_system.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
place_helper(chronofleet_robots robots)

# The built-in robots.
file(GLOB files CONFIGURE_DEPENDS files/*)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/files ${PROJECT_BINARY_DIR}/lib/chronofleet/robots SYMBOLIC)
install(FILES ${files} DESTINATION lib/chronofleet/robots)

if(CHRONOFLEET_SANITIZE STREQUAL "address")
  # As for the models.
  target_compile_definitions(chronofleet_robots PRIVATE EIGEN_MALLOC_ALREADY_ALIGNED=1)
endif()
