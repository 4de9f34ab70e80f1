find_package(ZLIB REQUIRED)
find_library(otf2_library NAMES open-trace-format2 otf2 REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/page.cmake)
eaves_stage(render eaves_views eaves_page ZLIB::ZLIB ${otf2_library})
