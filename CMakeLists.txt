cmake_minimum_required(VERSION 3.25)
project(Freshet VERSION 0.2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -g1)
# g++ 12 sees overlaps that are not there when std::string is inlined.
add_compile_options(-Wno-restrict)
# A unity build includes sources, and g++ then takes their private types for a header's.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
# Not lld or gold: g++ emits some empty functions, and those two keep their unwind entries. One may
# hide the entry of its neighbour, and an exception there then ends the process.
add_link_options(-fuse-ld=bfd)
# There is no -flto: it speeds no benchmark beyond the noise, and makes each link take minutes.

set(FRESHET_SANITIZERS "" CACHE STRING "What to pass to -fsanitize=, as in address,undefined")
if(FRESHET_SANITIZERS)
  add_compile_options(-fsanitize=${FRESHET_SANITIZERS} -fno-sanitize-recover=all -w)
  # clang 14 cannot emit this check for a coroutine.
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
  add_link_options(-fsanitize=${FRESHET_SANITIZERS})
else()
  # It keeps freed pages for the next large query, which spares most of their faults, and hands out
  # the block that was freed last, which is still in the processor's cache.
  find_library(ALLOCATOR_LIBRARY tcmalloc_minimal REQUIRED)
  set_source_files_properties(server/huge_pages.cc PROPERTIES COMPILE_DEFINITIONS FRESHET_TCMALLOC)
endif()

find_package(absl REQUIRED)
find_package(Boost REQUIRED)
find_package(Catch2 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_library(PG_QUERY_LIBRARY pg_query REQUIRED)
find_library(ROCKSDB_LIBRARY rocksdb REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
# Its -pthread does nothing with this C library, and would rule out the precompiled headers.
set_property(TARGET PkgConfig::RE2 PROPERTY INTERFACE_COMPILE_OPTIONS "")
pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-i18n icu-uc)
pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(FILE_LIBRARIES REQUIRED IMPORTED_TARGET
  libbrotlidec libbrotlienc libcurl liblz4 libzstd pugixml snappy zlib)
pkg_check_modules(VALUE_LIBRARIES REQUIRED IMPORTED_TARGET libzstd pugixml snappy zlib)
find_library(BZIP2_LIBRARY bz2 REQUIRED)
find_path(CHART_JS_FOLDER chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
find_path(DAGRE_FOLDER dagre.min.js PATHS /usr/lib/python3/dist-packages/xstatic/pkg/dagre/data
  REQUIRED)

# Makes a static library of a folder. It may use the layers declared before it, and the given
# libraries in its .cc files.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${name}/*.cc")
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${layers} PRIVATE ${ARGN})
  target_precompile_headers(${name} REUSE_FROM standard_headers)
  set(layers ${name} ${layers} PARENT_SCOPE)
endfunction()

add_library(common INTERFACE)
target_include_directories(common INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(common INTERFACE
  absl::flat_hash_map absl::flat_hash_set absl::str_format absl::strings absl::time
  Threads::Threads)
set(layers common)

# Parsing these is a third of the time that a file takes to compile.
file(CONFIGURE OUTPUT standard_headers.cc CONTENT "")
add_library(standard_headers OBJECT "${PROJECT_BINARY_DIR}/standard_headers.cc")
target_precompile_headers(standard_headers PRIVATE
  <algorithm> <array> <atomic> <chrono> <condition_variable> <coroutine> <filesystem> <functional>
  <map> <memory> <mutex> <optional> <set> <span> <string> <thread> <unordered_map> <variant>
  <vector> <absl/strings/str_cat.h> <absl/time/time.h>)

add_layer(types spdlog::spdlog PkgConfig::ICU PkgConfig::UTF8PROC)
# Its `using enum` would meet that of date_part.cc.
set_source_files_properties(types/datetime_format.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_layer(functions PkgConfig::RE2 PkgConfig::UTF8PROC PkgConfig::VALUE_LIBRARIES ${BZIP2_LIBRARY}
  OpenSSL::Crypto Boost::boost)
add_layer(parser ${PG_QUERY_LIBRARY} simdjson::simdjson PkgConfig::UTF8PROC)
add_layer(storage ${ROCKSDB_LIBRARY} Boost::boost)
add_layer(catalog)
add_layer(planner)
add_layer(executor)
add_layer(session)
add_layer(statements PkgConfig::SECCOMP)
set(handler_folder "${PROJECT_SOURCE_DIR}/statements/routines/handlers")
file(GLOB handler_scripts CONFIGURE_DEPENDS "${handler_folder}/*.js" "${handler_folder}/*.py")
set_source_files_properties(statements/routines/handlers/languages.cc PROPERTIES
  INCLUDE_DIRECTORIES "${handler_folder}" OBJECT_DEPENDS "${handler_scripts}")
set_source_files_properties(statements/session_functions.cc PROPERTIES
  COMPILE_DEFINITIONS FRESHET_VERSION="${PROJECT_VERSION}")
add_layer(loading PkgConfig::FILE_LIBRARIES PkgConfig::RE2 ${BZIP2_LIBRARY} OpenSSL::Crypto)
add_layer(pipeline PkgConfig::FILE_LIBRARIES PkgConfig::LIBPQ)
add_layer(lake PkgConfig::FILE_LIBRARIES)
add_layer(server Boost::boost CLI11::CLI11 OpenSSL::SSL PkgConfig::UTF8PROC)
set_source_files_properties(server/flags.cc PROPERTIES
  COMPILE_DEFINITIONS FRESHET_VERSION="${PROJECT_VERSION}")
set(page_folder "${PROJECT_SOURCE_DIR}/server/console/page")
file(GLOB page_files CONFIGURE_DEPENDS "${page_folder}/*")
set_source_files_properties(server/console/page_files.cc PROPERTIES
  INCLUDE_DIRECTORIES "${page_folder};${CHART_JS_FOLDER};${DAGRE_FOLDER}"
  OBJECT_DEPENDS "${page_files}")

add_executable(freshet server/main.cc)
target_link_libraries(freshet PRIVATE ${layers} ${ALLOCATOR_LIBRARY})
include(packaging/install.cmake)

file(GLOB unit_tests CONFIGURE_DEPENDS "tests/unit/*.cc")
add_executable(unit_tests ${unit_tests})
target_link_libraries(unit_tests PRIVATE ${layers} Catch2::Catch2WithMain)

add_executable(fuzz EXCLUDE_FROM_ALL tests/fuzz/targets.cc tests/fuzz/iceberg_targets.cc)
target_link_libraries(fuzz PRIVATE ${layers})
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
