// Each rank is a location group, and each thread a location. The thread that stands for a rank has
// the rank as its id.
#include <otf2/otf2.h>

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "render/export/traces.hpp"
#include "views/events/events.hpp"

namespace eaves::render {
namespace {

using trace::Frame;

void check_otf2(OTF2_ErrorCode code) {
  if (code != OTF2_SUCCESS) fail("cannot write the trace: {}", OTF2_Error_GetDescription(code));
}

template <typename T>
T* checked_otf2(T* handle) {
  if (handle == nullptr) fail_with_errno("cannot write the trace");
  return handle;
}

// The first that a function's name holds counts. Any other collective call makes a communicator.
OTF2_CollectiveOp collective_op_of(const std::string& function) {
  static constexpr std::array<std::pair<std::string_view, OTF2_CollectiveOp>, 17> operations{{
      {"barrier", OTF2_COLLECTIVE_OP_BARRIER},
      {"bcast", OTF2_COLLECTIVE_OP_BCAST},
      {"reduce_scatter_block", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK},
      {"reduce_scatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER},
      {"allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE},
      {"reduce", OTF2_COLLECTIVE_OP_REDUCE},
      {"allgatherv", OTF2_COLLECTIVE_OP_ALLGATHERV},
      {"allgather", OTF2_COLLECTIVE_OP_ALLGATHER},
      {"gatherv", OTF2_COLLECTIVE_OP_GATHERV},
      {"gather", OTF2_COLLECTIVE_OP_GATHER},
      {"scatterv", OTF2_COLLECTIVE_OP_SCATTERV},
      {"scatter", OTF2_COLLECTIVE_OP_SCATTER},
      {"alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV},
      {"alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW},
      {"alltoall", OTF2_COLLECTIVE_OP_ALLTOALL},
      {"exscan", OTF2_COLLECTIVE_OP_EXSCAN},
      {"scan", OTF2_COLLECTIVE_OP_SCAN},
  }};
  const std::string name = lower_case(function);
  for (const auto& [part, operation] : operations)
    if (name.find(part) != std::string::npos) return operation;
  return OTF2_COLLECTIVE_OP_CREATE_HANDLE;
}

OTF2_RegionRole role_of(const Frame& frame) {
  switch (frame.kind) {
    case Frame::Kind::region: return OTF2_REGION_ROLE_CODE;
    case Frame::Kind::parallel: return OTF2_REGION_ROLE_PARALLEL;
    case Frame::Kind::barrier: return OTF2_REGION_ROLE_BARRIER;
    case Frame::Kind::lock: return OTF2_REGION_ROLE_CRITICAL;
    case Frame::Kind::idle: return OTF2_REGION_ROLE_ARTIFICIAL;
    default: return OTF2_REGION_ROLE_FUNCTION;
  }
}

OTF2_Paradigm paradigm_of(const Frame& frame) {
  if (frame.group == trace::Place::Group::mpi) return OTF2_PARADIGM_MPI;
  if (frame.group == trace::Place::Group::openmp) return OTF2_PARADIGM_OPENMP;
  return frame.kind == Frame::Kind::region ? OTF2_PARADIGM_USER : OTF2_PARADIGM_SAMPLING;
}

class Otf2Writer : public trace::StackVisitor {
 public:
  Otf2Writer(const views::Model& model, OTF2_Archive* archive)
      : model_(model), trace_(model.events->trace), archive_(archive) {}

  void write() {
    static constexpr OTF2_FlushCallbacks always_flush{
        [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType {
          return OTF2_FLUSH;
        }};
    check_otf2(OTF2_Archive_SetFlushCallbacks(archive_, &always_flush, nullptr));
    check_otf2(OTF2_Archive_SetSerialCollectiveCallbacks(archive_));
    check_otf2(OTF2_Archive_SetCreator(archive_, "Eaves"));
    communicator_of({});
    check_otf2(OTF2_Archive_OpenEvtFiles(archive_));
    check_otf2(OTF2_Archive_OpenDefFiles(archive_));
    auto next = trace_.ranks.begin();
    for (std::uint32_t rank = 0; rank < trace_.world_size; ++rank) {
      // A rank that has no events still has to be a member of the world.
      const bool has_events = next != trace_.ranks.end() && next->number == rank;
      write_location(rank, rank, has_events ? &trace_.lanes[next->main_lane] : nullptr);
      if (!has_events) continue;
      for (const auto& [thread, lane] : next->lanes)
        if (lane != next->main_lane)
          write_location((thread + std::uint64_t{1}) << 32 | rank, rank, &trace_.lanes[lane]);
      ++next;
    }
    check_otf2(OTF2_Archive_CloseEvtFiles(archive_));
    check_otf2(OTF2_Archive_CloseDefFiles(archive_));
    write_definitions();
  }

  void enter(std::int64_t time, const Frame& frame) override {
    check_otf2(OTF2_EvtWriter_Enter(events_, nullptr, time, region_of(frame)));
  }
  void leave(std::int64_t time, const Frame& frame) override {
    check_otf2(OTF2_EvtWriter_Leave(events_, nullptr, time, region_of(frame)));
  }
  void operations(std::int64_t begin, std::int64_t end, std::span<const Event> call) override {
    for (const Event& event : call)
      if (event.has(Event::starts)) check_otf2(write_start(begin, event));
    for (const Event& event : call)
      if (event.has(Event::completes)) check_otf2(write_completion(end, event));
  }

 private:
  struct Location {
    OTF2_LocationRef id;
    std::uint32_t rank;
    const trace::Lane* lane;
    std::uint64_t events = 0;
  };
  struct Communicator {
    OTF2_CommRef id;
    std::vector<std::uint64_t> members;
    std::unordered_map<std::int32_t, std::uint32_t> ranks;  // by world rank

    [[nodiscard]] std::uint32_t rank_of(std::int32_t peer) const {
      const auto found = ranks.find(peer);
      return found != ranks.end() ? found->second : OTF2_UNDEFINED_UINT32;
    }
  };

  void write_location(OTF2_LocationRef id, std::uint32_t rank, const trace::Lane* lane) {
    Location& location = locations_.emplace_back(Location{id, rank, lane});
    events_ = checked_otf2(OTF2_Archive_GetEvtWriter(archive_, id));
    if (lane != nullptr) trace::walk_stacks(trace_, *lane, *this);
    started_.clear();
    check_otf2(OTF2_EvtWriter_GetNumberOfEvents(events_, &location.events));
    check_otf2(OTF2_Archive_CloseEvtWriter(archive_, events_));
    check_otf2(OTF2_Archive_CloseDefWriter(archive_,
                                           checked_otf2(OTF2_Archive_GetDefWriter(archive_, id))));
  }

  OTF2_RegionRef region_of(Frame frame) {
    if (frame.kind == Frame::Kind::blocked) frame.kind = Frame::Kind::sampled;
    if (frame.group == trace::Place::Group::mpi) frame.kind = Frame::Kind::call;
    const auto [known, is_new] = region_ids_.try_emplace(frame, regions_.size());
    if (is_new) regions_.push_back(frame);
    return known->second;
  }

  const Communicator& communicator_of(const trace::Communicator& own) {
    const auto [known, is_new] = communicator_indices_.try_emplace(own.id, communicators_.size());
    if (!is_new) return communicators_[known->second];
    Communicator& added = communicators_.emplace_back(Communicator{known->second + 1});
    std::vector<std::int32_t> members = own.members;
    if (members.empty()) {
      members.resize(trace_.world_size);
      std::iota(members.begin(), members.end(), 0);
    }
    for (const std::int32_t member : members) {
      if (static_cast<std::uint32_t>(member) >= trace_.world_size) continue;  // of another job
      added.ranks[member] = added.members.size();
      added.members.push_back(member);
    }
    return added;
  }
  const Communicator& communicator_at(const Event& event) {
    return communicator_of(
        locations_.back().lane->rank->file.header().communicators[event.communicator]);
  }

  [[nodiscard]] OTF2_CollectiveOp operation_of(const Event& event) const {
    const views::CodeId function{trace_.places[event.place].function};
    return collective_op_of(function ? model_[function].name : "");
  }

  OTF2_ErrorCode write_start(std::int64_t time, const Event& event) {
    const bool is_blocking = event.has(Event::completes);
    if (event.kind == Event::Kind::collective) {
      if (is_blocking) return OTF2_EvtWriter_MpiCollectiveBegin(events_, nullptr, time);
      started_[event.request] = operation_of(event);
      return OTF2_EvtWriter_NonBlockingCollectiveRequest(events_, nullptr, time, event.request);
    }
    if (event.has(Event::is_awaited)) started_[event.request] = {};
    if (event.kind == Event::Kind::receive && event.has(Event::is_awaited))
      return OTF2_EvtWriter_MpiIrecvRequest(events_, nullptr, time, event.request);
    if (event.kind != Event::Kind::send || event.peer == no_peer) return OTF2_SUCCESS;
    const Communicator& group = communicator_at(event);
    if (event.has(Event::is_awaited)) {
      return OTF2_EvtWriter_MpiIsend(events_, nullptr, time, group.rank_of(event.peer), group.id,
                                     event.tag, event.bytes, event.request);
    }
    return OTF2_EvtWriter_MpiSend(events_, nullptr, time, group.rank_of(event.peer), group.id,
                                  event.tag, event.bytes);
  }

  OTF2_ErrorCode write_completion(std::int64_t time, const Event& event) {
    const auto start = started_.extract(event.request);
    const Communicator& group = communicator_at(event);
    const std::uint32_t peer = group.rank_of(event.peer);
    switch (event.kind) {
      case Event::Kind::send:
        return start ? OTF2_EvtWriter_MpiIsendComplete(events_, nullptr, time, event.request)
                     : OTF2_SUCCESS;
      case Event::Kind::receive:
        return start ? OTF2_EvtWriter_MpiIrecv(events_, nullptr, time, peer, group.id, event.tag,
                                               event.bytes, event.request)
                     : OTF2_EvtWriter_MpiRecv(events_, nullptr, time, peer, group.id, event.tag,
                                              event.bytes);
      case Event::Kind::collective:
        if (event.has(Event::starts)) {
          return OTF2_EvtWriter_MpiCollectiveEnd(events_, nullptr, time, operation_of(event),
                                                 group.id, peer, event.bytes, event.other);
        }
        if (!start) return OTF2_SUCCESS;
        return OTF2_EvtWriter_NonBlockingCollectiveComplete(events_, nullptr, time, start.mapped(),
                                                            group.id, peer, event.bytes,
                                                            event.other, event.request);
      default: return OTF2_SUCCESS;
    }
  }

  OTF2_StringRef string(const std::string& text) {
    const auto [known, is_new] = strings_.try_emplace(text, strings_.size());
    if (is_new)
      check_otf2(OTF2_GlobalDefWriter_WriteString(definitions_, known->second, text.c_str()));
    return known->second;
  }

  void write_definitions() {
    constexpr std::int64_t ns_per_second = 1'000'000'000;
    definitions_ = checked_otf2(OTF2_Archive_GetGlobalDefWriter(archive_));
    check_otf2(OTF2_GlobalDefWriter_WriteClockProperties(
        definitions_, ns_per_second, 0, trace_.end + 1, model_.run.started * ns_per_second));
    write_system();
    for (OTF2_RegionRef id = 0; id < regions_.size(); ++id) {
      const Frame& frame = regions_[id];
      const views::Location at = frame.function != trace::no_function
                                     ? model_[views::CodeId{frame.function}].location
                                     : views::Location{};
      const OTF2_StringRef name = string(frame_name(model_, frame));
      check_otf2(OTF2_GlobalDefWriter_WriteRegion(
          definitions_, id, name, name, string(""), role_of(frame), paradigm_of(frame),
          OTF2_REGION_FLAG_NONE, string(at.file ? model_.files[at.file].path : ""), at.line, 0));
    }
    write_communicators();
  }

  // The first group lists the locations that are ranks, and the others index into that. ViTE needs
  // a communicator to have the id of its group, so the first communicator is MPI_COMM_SELF.
  void write_communicators() {
    const auto write_group = [&](OTF2_GroupRef id, OTF2_GroupType type,
                                 const std::vector<std::uint64_t>& members) {
      check_otf2(OTF2_GlobalDefWriter_WriteGroup(definitions_, id, string(""), type,
                                                 OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
                                                 members.size(), members.data()));
    };
    const auto write_communicator = [&](OTF2_CommRef id, const std::string& name,
                                        OTF2_GroupRef group) {
      check_otf2(OTF2_GlobalDefWriter_WriteComm(definitions_, id, string(name), group,
                                                OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE));
    };
    write_group(0, OTF2_GROUP_TYPE_COMM_LOCATIONS, communicators_.front().members);
    for (const Communicator& each : communicators_)
      write_group(each.id, OTF2_GROUP_TYPE_COMM_GROUP, each.members);
    const OTF2_GroupRef self = communicators_.size() + 1;
    write_group(self, OTF2_GROUP_TYPE_COMM_SELF, {});
    write_communicator(0, "MPI_COMM_SELF", self);
    for (const Communicator& each : communicators_) {
      write_communicator(each.id,
                         each.id == 1 ? "MPI_COMM_WORLD" : fmt::format("communicator {}", each.id),
                         each.id);
    }
  }

  void write_system() {
    check_otf2(OTF2_GlobalDefWriter_WriteSystemTreeNode(
        definitions_, 0, string("job"), string("machine"), OTF2_UNDEFINED_SYSTEM_TREE_NODE));
    for (std::uint32_t node = 0; node < trace_.nodes; ++node) {
      check_otf2(OTF2_GlobalDefWriter_WriteSystemTreeNode(
          definitions_, node + 1, string(fmt::format("node {}", node)), string("node"), 0));
    }
    for (const auto& [id, rank, lane, events] : locations_) {
      if (id != rank) continue;
      check_otf2(OTF2_GlobalDefWriter_WriteLocationGroup(
          definitions_, rank, string(fmt::format("rank {}", rank)),
          OTF2_LOCATION_GROUP_TYPE_PROCESS, lane != nullptr ? lane->rank->node + 1 : 0,
          OTF2_UNDEFINED_LOCATION_GROUP));
    }
    for (const auto& [id, rank, lane, events] : locations_) {
      const std::string name =
          fmt::format("rank {} thread {}", rank, lane != nullptr ? lane->header->thread : 0);
      check_otf2(OTF2_GlobalDefWriter_WriteLocation(definitions_, id, string(name),
                                                    OTF2_LOCATION_TYPE_CPU_THREAD, events, rank));
    }
  }

  const views::Model& model_;
  const trace::Trace& trace_;
  OTF2_Archive* archive_;
  OTF2_EvtWriter* events_ = nullptr;  // of the last location
  OTF2_GlobalDefWriter* definitions_ = nullptr;
  std::vector<Location> locations_;
  std::unordered_map<std::uint32_t, OTF2_CollectiveOp> started_;  // its open requests
  std::vector<Frame> regions_;
  std::map<Frame, OTF2_RegionRef> region_ids_;
  std::vector<Communicator> communicators_;
  std::unordered_map<std::uint64_t, std::uint32_t> communicator_indices_;
  std::unordered_map<std::string, OTF2_StringRef> strings_;
};

}  // namespace

void write_otf2(const views::Model& model, const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  const fs::path anchor = fs::absolute(path.extension() == ".otf2" ? path : path / "traces.otf2");
  const std::array parts{anchor, fs::path(anchor).replace_extension(".def"),
                         fs::path(anchor).replace_extension()};
  std::error_code ignored;
  for (const fs::path& part : parts) {
    if (fs::exists(fs::symlink_status(part, ignored)))
      fail("{} exists; remove it, or choose another name with -o", part.string());
  }
  // The library would print each failure once for every function that it passes through.
  OTF2_Error_RegisterCallback([](void*, const char*, std::uint64_t, const char*,
                                 OTF2_ErrorCode code, const char*, va_list) { return code; },
                              nullptr);
  try {
    std::unique_ptr<OTF2_Archive, decltype(&OTF2_Archive_Close)> archive(
        checked_otf2(OTF2_Archive_Open(anchor.parent_path().c_str(), anchor.stem().c_str(),
                                       OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
                                       OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT, OTF2_SUBSTRATE_POSIX,
                                       OTF2_COMPRESSION_NONE)),
        OTF2_Archive_Close);
    Otf2Writer(model, archive.get()).write();
    check_otf2(OTF2_Archive_Close(archive.release()));
  } catch (const Error&) {
    for (const fs::path& part : parts) fs::remove_all(part, ignored);
    throw;
  }
}

}  // namespace eaves::render
