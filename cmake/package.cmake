# What find_package(chronofleet) reads after cmake --install.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(chronofleetConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/chronofleetConfigVersion.cmake DESTINATION lib/cmake/chronofleet)
install(EXPORT chronofleet NAMESPACE chronofleet:: FILE chronofleetConfig.cmake
        DESTINATION lib/cmake/chronofleet)
install(DIRECTORY include/chronofleet DESTINATION include)
