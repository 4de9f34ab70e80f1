// A file that is mapped at a fixed address and grows in place. No descriptor stays open, because
// the program may close or count its descriptors. If the file cannot grow, private memory is mapped
// instead: the program goes on, and the caller learns that counts are being lost.
//
// Everything but open() is safe in a signal handler.
#pragma once

#include <string>

#include "capture/file_request.hpp"
#include "engine/core/kernel.hpp"

namespace eaves::engine {

class GrowingFile {
 public:
  // Sets the server in `eaves` that open() asks for files. If it fails, open() creates them itself.
  static void use_server(const capture::ServerKey& key);

  // open() and grow_to() return whether the whole mapping is backed by the file. The file stays
  // locked for as long as it is mapped.
  [[nodiscard]] bool open(const std::string& path, Range room, Address file_offset, Address bytes);
  [[nodiscard]] bool grow_to(Address bytes);

  void close();

  [[nodiscard]] Address size() const { return mapped_.size(); }
  [[nodiscard]] bool holds(Address address) const { return mapped_.holds(address); }

  // Maps private memory over the page at `address`, after a SIGBUS has shown the disk to be full.
  static void replace_page(Address address);

 private:
  static void map_private(Range range);

  Range mapped_;
  Address limit_ = 0;
};

}  // namespace eaves::engine
