# The only target that links Chrono. It loads into workers as a plugin, like a user's own.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(chronofleet_models MODULE ${sources})
target_include_directories(chronofleet_models PRIVATE ..)
target_link_libraries(chronofleet_models PRIVATE chronofleet_model fmt::fmt Chrono::Chrono_core)
target_link_options(chronofleet_models PRIVATE LINKER:--no-undefined)
place_helper(chronofleet_models models)

# The names, for processes that must not load Chrono.
set(names ${PROJECT_BINARY_DIR}/lib/chronofleet/models.txt)
file(CONFIGURE OUTPUT ${names} CONTENT "lander\n")
install(FILES ${names} DESTINATION lib/chronofleet)
