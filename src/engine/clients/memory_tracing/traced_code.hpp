// The life of watched translations: made, chained, retired and thrown away. Needs the engine's
// lock.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/index.hpp"
#include "engine/clients/memory_tracing/traced_blocks.hpp"
#include "engine/clients/memory_tracing/tracing_emitter.hpp"

namespace eaves::engine {

class TracedCode {
 public:
  TracedCode(Engine& engine, TracedBlocks& traced_blocks)
      : engine_(engine), traced_blocks_(traced_blocks) {}

  // Translates if need be. Null if the basic block cannot be watched just now.
  TracedCodeBlock* basic_block_at(const Context& context, Address address);
  // The same, but unless the context has a translation of its own, one that others share. A large
  // program runs millions of basic blocks only a few times in their context. What their accesses
  // cause is booked to the same instructions, in the first context that ran them.
  TracedCodeBlock* cold_block_at(const Context& context, Address address);
  [[nodiscard]] std::uint64_t translations() const { return translations_; }

  // A thread has come from the edge with this index, by `link`, to `basic_block`. Others will not
  // need the engine for that, if the link does not.
  void chain(std::uint32_t index, const Link& link, TracedCodeBlock& basic_block);

  // No edge leads into the routine any more.
  void retire(const Routine& routine);
  // The code cache is being emptied.
  void discard();

 private:
  // A context or a routine, and an address.
  using Key = std::pair<const void*, Address>;
  struct Hash {
    std::size_t operator()(const Key& key) const { return hash_of(word(key.first), key.second); }
  };

  TracedCodeBlock* translate(const Context& context, Address address, TracedCodeBlock& basic_block);

  Engine& engine_;
  TracedBlocks& traced_blocks_;
  std::unordered_map<Key, TracedCodeBlock, Hash> basic_blocks_;
  Edges edges_;
  std::unordered_map<const Routine*, std::vector<TracedEdge*>> edges_into_;
  std::uint64_t translations_ = 0;
};

}  // namespace eaves::engine
