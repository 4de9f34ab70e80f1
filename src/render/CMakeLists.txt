find_package(ZLIB REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/page.cmake)
eaves_stage(render eaves_views eaves_page ZLIB::ZLIB)
