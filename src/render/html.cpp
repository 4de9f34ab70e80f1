#include "render/html.hpp"

#include <zlib.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "render/data.hpp"

// What web/bundle.js made, or nothing; see cmake/page.cmake.
extern "C" const char eaves_html[];  // NOLINT(modernize-avoid-c-arrays)

namespace eaves::render {
namespace {

constexpr std::string_view data_marker = "@DATA@";

std::string deflated(std::string_view text, int level) {
  uLongf size = compressBound(text.size());
  std::string bytes(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(bytes.data()), &size,
                reinterpret_cast<const Bytef*>(text.data()), text.size(), level) != Z_OK) {
    fail("there is not enough memory for the page");
  }
  bytes.resize(size);
  return bytes;
}

// No character of base 64 is special in HTML, so no name or source line can break out of the data.
std::string base64(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  std::size_t written = 0;
  std::uint32_t bits = 0;
  int pending = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<std::uint8_t>(byte);
    for (pending += 8; pending >= 6; pending -= 6) {
      text[written++] = digits[bits >> (pending - 6) & 63];
    }
  }
  if (pending != 0) text[written] = digits[bits << (6 - pending) & 63];
  return text;
}

}  // namespace

bool has_html() { return eaves_html[0] != '\0'; }

void write_html(const views::Table& data, const views::PageOptions& options, std::FILE* out) {
  const std::string_view html = eaves_html;
  const std::size_t at = html.find(data_marker);
  const std::string packed = base64(
      deflated(columnar_json(data), options.abridged ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION));
  for (const std::string_view part :
       {html.substr(0, at), std::string_view(packed), html.substr(at + data_marker.size())}) {
    std::fwrite(part.data(), 1, part.size(), out);
  }
  if (std::fflush(out) != 0 || std::ferror(out)) fail_with_errno("cannot write the page");
}

}  // namespace eaves::render
