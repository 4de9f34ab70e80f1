// A file that is mapped at a fixed address and grows in place. No descriptor stays open, because
// the program may close or count them. Where the file cannot take more, private memory stands in:
// the program goes on, and the caller learns that counts are being lost.
//
// Everything but open() is safe in a signal handler.
#pragma once

#include <string>

#include "capture/file_request.hpp"
#include "engine/core/kernel.hpp"

namespace eaves::engine {

class GrowingFile {
 public:
  // Says whom to ask for files. Where that fails, the engine tries to make them itself.
  static void use_server(const capture::ServerKey& key);

  // Each of these returns whether the file holds all that is mapped.
  // The file is locked for as long as it is mapped.
  [[nodiscard]] bool open(const std::string& path, Range room, Address file_offset, Address bytes);
  [[nodiscard]] bool grow_to(Address bytes);

  void close();

  [[nodiscard]] Address size() const { return mapped_.size(); }
  [[nodiscard]] bool holds(Address address) const { return mapped_.holds(address); }

  // After a bus error at `address`, which is how a full disk shows.
  static void replace_page(Address address);

 private:
  static void map_private(Range range);

  Range mapped_;
  Address limit_ = 0;
};

}  // namespace eaves::engine
