cmake_minimum_required(VERSION 3.20)
project(qutuner LANGUAGES CXX)
add_subdirectory(native)

# So that an installed package can train bundles.
if(SKBUILD_STATE STREQUAL "wheel")
  install(DIRECTORY conf DESTINATION qutuner/pipeline/project)
  install(FILES dvc.yaml DESTINATION qutuner/pipeline/project)
endif()

# The modules go beside their source, and src/ on the path. scikit-build-core's own import hook would
# outrank PYTHONPATH, and so run this checkout's code when another's was asked for.
if(SKBUILD_STATE STREQUAL "editable")
  set(sources ${PROJECT_SOURCE_DIR}/src)
  foreach(package ir verify)
    install(TARGETS ${package}_module LIBRARY DESTINATION ${sources}/qutuner/${package} COMPONENT editable)
  endforeach()
  file(WRITE ${PROJECT_BINARY_DIR}/qutuner.pth "${sources}\n")
  install(FILES ${PROJECT_BINARY_DIR}/qutuner.pth DESTINATION . COMPONENT editable)
endif()
