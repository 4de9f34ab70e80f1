// Makes, chains, retires and discards the translations to traced code. Needs the engine's lock.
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

  // Translates if need be. Returns null if the basic block cannot be traced just now.
  TracedCodeBlock* basic_block_at(const Context& context, Address address);
  // Returns a translation that contexts share, unless this context has its own. A large program
  // runs millions of basic blocks only a few times in each context. The traffic of a shared
  // translation is added to its instructions in the first context that ran it.
  TracedCodeBlock* cold_block_at(const Context& context, Address address);
  [[nodiscard]] std::uint64_t translations() const { return translations_; }

  // A thread has gone from the edge with this index, by `link`, to `basic_block`. If the link is a
  // plain one, this patches the edge so that later threads bypass the dispatcher.
  void chain(std::uint32_t index, const Link& link, TracedCodeBlock& basic_block);

  // Unchains the edges that lead into the routine.
  void retire(const Routine& routine);
  // Forgets all translations, since the code cache is being emptied.
  void discard();

 private:
  // A context or a routine, and an address.
  using Key = std::pair<const void*, Address>;
  struct Hash {
    std::size_t operator()(const Key& key) const { return hash_of(word(key.first), key.second); }
  };

  [[nodiscard]] bool is_recorded(const Context& context) const;
  TracedCodeBlock* translate(const Context& context, Address address, TracedCodeBlock& basic_block);

  Engine& engine_;
  TracedBlocks& traced_blocks_;
  std::unordered_map<Key, TracedCodeBlock, Hash> basic_blocks_;
  Edges edges_;
  std::unordered_map<const Routine*, std::vector<TracedEdge*>> edges_into_;
  std::uint64_t translations_ = 0;
};

}  // namespace eaves::engine
