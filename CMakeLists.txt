cmake_minimum_required(VERSION 3.24)
project(pypolygames LANGUAGES CXX)

option(POLYGAMES_PYTHON "Build the Python extension" ON)
option(POLYGAMES_TESTS "Build the C++ tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of a file's time goes to the templates that all of them use, so they are compiled in batches.
# That is why each game has a namespace of its own.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile sources in batches")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 20)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_options(-Wall -Wextra -fno-math-errno -fno-trapping-math)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options(-Wno-restrict)  # GCC 12 sees overlaps in std::string that are not there
endif()
if(NOT APPLE)
  add_compile_options(-fno-semantic-interposition)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(X86 ON)
  add_compile_options(-mpopcnt)  # NumPy and PyTorch need it too
endif()
find_package(Threads REQUIRED)

# An object library, so that the linker keeps each game's registration.
file(GLOB GAME_SOURCES CONFIGURE_DEPENDS games/*.cc games/*/*.cc)
add_library(games OBJECT ${GAME_SOURCES})
# They only run at the start, and std::regex is slow to optimise.
set_source_files_properties(games/core/registry.cc PROPERTIES COMPILE_OPTIONS -O1)

file(GLOB NETWORK_SOURCES CONFIGURE_DEPENDS cpp/network/*.cc cpp/network/training/*.cc)
add_library(network STATIC ${NETWORK_SOURCES})
target_link_libraries(network PUBLIC Threads::Threads)

file(GLOB ENGINE_SOURCES CONFIGURE_DEPENDS
  cpp/search/*.cc cpp/evaluator/*.cc cpp/selfplay/*.cc cpp/play/*.cc cpp/hidden/*.cc
  cpp/tables/*.cc cpp/alphabeta/*.cc cpp/legacy/*.cc)
add_library(engine STATIC ${ENGINE_SOURCES})
set_target_properties(network engine PROPERTIES CXX_VISIBILITY_PRESET hidden)
# So that a seed gives the same search on processors with and without fused multiply-add.
target_compile_options(engine PRIVATE -ffp-contract=off)
target_link_libraries(engine PUBLIC network Threads::Threads)

# The kernels are built once for each instruction set; cpp/network/dispatch.cc picks at run time.
file(GLOB KERNEL_SOURCES CONFIGURE_DEPENDS cpp/network/simd/*.cc)
function(add_kernels name)
  if(name MATCHES "vnni|dot")  # these add only integer products, and training has none
    list(FILTER KERNEL_SOURCES EXCLUDE REGEX "/training[.]cc$")
  endif()
  add_library(kernels_${name} OBJECT ${KERNEL_SOURCES})
  set_target_properties(kernels_${name} PROPERTIES UNITY_BUILD OFF)
  target_compile_definitions(kernels_${name} PRIVATE KERNELS=${name})
  target_compile_options(kernels_${name} PRIVATE -ffp-contract=fast ${ARGN})
  target_sources(network PRIVATE $<TARGET_OBJECTS:kernels_${name}>)
endfunction()

add_kernels(baseline)
if(X86)
  set(AVX2 -mavx2 -mfma)
  set(AVX512 ${AVX2} -mavx512f -mavx512bw -mavx512vl)
  add_kernels(avx2 ${AVX2})
  add_kernels(avx512 ${AVX512})
  add_kernels(avx512_vnni ${AVX512} -mavx512vnni)
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-mavxvnni HAS_AVX_VNNI)
  if(HAS_AVX_VNNI)
    add_kernels(avx_vnni ${AVX2} -mavxvnni)
    target_compile_definitions(network PRIVATE POLYGAMES_AVX_VNNI)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_kernels(neon_dot -march=armv8.2-a+dotprod)
endif()

if(POLYGAMES_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir
    OUTPUT_VARIABLE pybind11_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB BINDING_SOURCES CONFIGURE_DEPENDS cpp/bindings/*.cc)
  pybind11_add_module(_core NO_EXTRAS ${BINDING_SOURCES})
  target_compile_options(_core PRIVATE -O1)  # glue only, and slow to optimise
  target_link_libraries(_core PRIVATE engine games)
  install(TARGETS _core DESTINATION pypolygames)
  # For users' own games in C++, and for exports, which compile the player to WebAssembly.
  install(DIRECTORY games cpp DESTINATION pypolygames/include MESSAGE_NEVER)
endif()

if(POLYGAMES_TESTS)
  file(GLOB TEST_SOURCES CONFIGURE_DEPENDS tests/cpp/*.cc)
  add_executable(cpp_tests ${TEST_SOURCES})
  target_compile_options(cpp_tests PRIVATE -O1)
  set_source_files_properties(tests/cpp/gumbel_test.cc PROPERTIES
    COMPILE_DEFINITIONS TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
  target_link_libraries(cpp_tests PRIVATE engine games)
  # The kernels' tests alone, which are quick to build for another processor.
  add_executable(kernel_tests EXCLUDE_FROM_ALL tests/cpp/main.cc tests/cpp/kernels_test.cc
    tests/cpp/training_test.cc)
  target_link_libraries(kernel_tests PRIVATE network)
  add_executable(kernel_benchmark benchmarks/kernels.cc)
  target_link_libraries(kernel_benchmark PRIVATE network)
endif()
