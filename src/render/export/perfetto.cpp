// Each rank is a process, each frame a slice, and each message a flow between two slices.
#include <fmt/format.h>

#include <map>

#include "render/export/call_tree.hpp"
#include "render/export/traces.hpp"
#include "trace/matching.hpp"
#include "views/events/events.hpp"

namespace eaves::render {
namespace {

class PerfettoWriter : public trace::StackVisitor {
 public:
  PerfettoWriter(const views::Model& model, std::FILE* out)
      : model_(model), trace_(model.events->trace), out_(out) {}

  void write() {
    std::fputs(R"({"displayTimeUnit":"ns","traceEvents":[)", out_);
    for (const trace::Lane& lane : trace_.lanes) {
      lane_ = &lane;
      // Perfetto takes process and thread 0 for the kernel's, and wants unique ids of threads.
      ids_ = fmt::format(R"("pid":{},"tid":{})", lane.rank->number + 1,
                         &lane - trace_.lanes.data() + 1);
      if (&lane == &trace_.lanes[lane.rank->main_lane])
        add(R"("ph":"M","name":"process_name","args":{{"name":"rank {}"}})", lane.rank->number);
      add(R"("ph":"M","name":"thread_name","args":{{"name":"thread {}"}})", lane.header->thread);
      trace::walk_stacks(trace_, lane, *this);
    }
    std::fputs("\n]}\n", out_);
  }

  void enter(std::int64_t time, const trace::Frame& frame) override {
    // In the order of Frame::Kind.
    static constexpr std::array kinds{"region", "parallel", "sampled", "blocked",
                                      "call",   "barrier",  "lock",    "idle"};
    std::string& naming = namings_[frame];
    if (naming.empty()) {
      naming = fmt::format(R"("name":{},"cat":"{},{}")", json_string(frame_name(model_, frame)),
                           views::group_name(frame.group), kinds[static_cast<int>(frame.kind)]);
    }
    add(R"("ph":"B","ts":{},{})", microseconds(time), naming);
    is_in_call_ = frame.kind == trace::Frame::Kind::call;
  }

  void leave(std::int64_t time, const trace::Frame& /*frame*/) override {
    if (arguments_.empty()) return add(R"("ph":"E","ts":{})", microseconds(time));
    add(R"("ph":"E","ts":{},"args":{{{}}})", microseconds(time), std::exchange(arguments_, ""));
  }

  // A flow is bound to the slice that encloses its time, so its end lies just inside the call.
  void operations(std::int64_t begin, std::int64_t end, std::span<const Event> call) override {
    if (!std::exchange(is_in_call_, false)) return;
    for (const Event& event : call) {
      const bool sends = event.kind == Event::Kind::send && event.has(Event::starts);
      if (!sends && !(event.kind == Event::Kind::receive && event.has(Event::completes))) continue;
      if (call.size() == 1) {
        arguments_ =
            fmt::format(R"("peer":{},"tag":{},"bytes":{})", event.peer, event.tag, event.bytes);
      }
      if (const auto key = trace::message_key(trace_, *lane_->rank, event)) {
        add(R"("ph":"{}","bp":"e","name":"message","cat":"MPI","id":"{:#x}","ts":{})",
            sends ? 's' : 'f', key->hash(), microseconds(sends ? begin : std::max(begin, end - 1)));
      }
    }
  }

 private:
  static std::string microseconds(std::int64_t ns) {
    return fmt::format("{}.{:03}", ns / 1000, ns % 1000);
  }

  template <typename... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    line_.assign(std::exchange(is_first_, false) ? "\n{" : ",\n{").append(ids_).push_back(',');
    fmt::format_to(std::back_inserter(line_), format, std::forward<Args>(args)...);
    line_.push_back('}');
    std::fwrite(line_.data(), 1, line_.size(), out_);
  }

  const views::Model& model_;
  const trace::Trace& trace_;
  std::FILE* out_;
  const trace::Lane* lane_ = nullptr;
  std::string ids_;
  std::string line_;
  std::string arguments_;  // of the open call
  std::map<trace::Frame, std::string> namings_;
  bool is_first_ = true;
  bool is_in_call_ = false;
};

}  // namespace

void write_perfetto(const views::Model& model, std::FILE* out) {
  PerfettoWriter(model, out).write();
}

}  // namespace eaves::render
