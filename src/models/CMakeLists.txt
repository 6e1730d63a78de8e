# It links Chrono, and loads into workers as a plugin, like a user's own.
# Not FindPNG, which insists on zlib's headers too.
find_library(PNG_SHARED_LIBRARY png16 REQUIRED)
find_path(PNG_HEADERS png.h REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(chronofleet_models MODULE ${sources})
target_include_directories(chronofleet_models PRIVATE ..)
target_link_libraries(chronofleet_models PRIVATE chronofleet_soil fmt::fmt ${PNG_SHARED_LIBRARY} Chrono::Chrono_core)
target_include_directories(chronofleet_models SYSTEM PRIVATE ${PNG_HEADERS})
target_link_options(chronofleet_models PRIVATE ${no_undefined_symbols})
build_together(chronofleet_models)
place_helper(chronofleet_models models)

# The names, for processes that must not load Chrono.
set(folder ${PROJECT_BINARY_DIR}/lib/chronofleet)
file(CONFIGURE OUTPUT ${folder}/models.txt CONTENT "column\nlander\nplate\nwheel\n")
file(CONFIGURE OUTPUT ${folder}/tasks.txt CONTENT "CartPole\nFlexibleBeam\nQuadruped\nRover\n")
install(FILES ${folder}/models.txt ${folder}/tasks.txt DESTINATION lib/chronofleet)

if(CHRONOFLEET_SANITIZE STREQUAL "address")
  # Or Eigen would change to an allocator of its own, and Chrono's build frees what we allocate.
  target_compile_definitions(chronofleet_models PRIVATE EIGEN_MALLOC_ALREADY_ALIGNED=1)
endif()
