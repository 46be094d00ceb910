find_package(SQLite3 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Zstd REQUIRED IMPORTED_TARGET libzstd)

dwell_library(dwell-storage codec session retention writer export compare sql)
target_link_libraries(dwell-storage PUBLIC dwell-core PRIVATE SQLite::SQLite3 PkgConfig::Zstd ZLIB::ZLIB nlohmann_json::nlohmann_json)
# Their loops need the vectoriser.
set_source_files_properties(codec/ChunkCodec.cpp codec/Columns.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
