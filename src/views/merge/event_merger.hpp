// Gathers the events of one rank after another, and analyses them for a Model.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "views/events/events.hpp"
#include "views/merge/tree_merger.hpp"

namespace eaves::views {

class EventMerger {
 public:
  EventMerger(Model& model, EventNeeds needs) : model_(model), needs_(needs) {}

  // A rank need not have a file. One that is damaged gives a note.
  void add(const profile::Profile& profile, const Placement& placement,
           const std::filesystem::path& file);

  // Call this once the Model has its notes.
  void finish();

 private:
  std::uint32_t place_of(const profile::Profile& profile, const Placement& placement,
                         profile::NodeId node);
  void add_waits_to_codes();
  [[nodiscard]] double crowding() const;

  Model& model_;
  EventNeeds needs_;
  std::shared_ptr<Events> events_ = std::make_shared<Events>();
  std::map<std::pair<ContextId, trace::Place::Group>, std::uint32_t> places_;
  eaves::Table<std::int64_t, trace::Lane> known_ns_;  // running or blocked
  std::vector<std::string> notes_;
};

}  // namespace eaves::views
