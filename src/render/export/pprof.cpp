// pprof's profile.proto, in gzip. It needs so little of Protocol Buffers that no library is used.
#include <unistd.h>
#include <zlib.h>

#include <map>
#include <unordered_map>

#include "base/error.hpp"
#include "render/export/formats.hpp"
#include "render/utf8.hpp"

namespace eaves::render {
namespace {

// The numbers of the fields, by message.
enum class OfProfile {
  sample_type = 1,
  sample,
  mapping,
  location,
  function,
  string,
  duration = 10,
  comment = 13,
  default_type
};
enum class OfValueType { type = 1, unit };
enum class OfSample { locations = 1, values };
enum class OfMapping { id = 1, file = 5, build_id, has_functions, has_files, has_lines };
enum class OfLocation { id = 1, mapping, line = 4 };
enum class OfLine { function = 1, line };
enum class OfFunction { id = 1, name, file = 4, start_line };

void append_varint(std::string& bytes, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value);
}

template <typename Field>
struct Message {
  std::string bytes;

  Message& number(Field field, std::uint64_t value) {
    append_varint(bytes, static_cast<std::uint64_t>(field) << 3);
    append_varint(bytes, value);
    return *this;
  }

  // A string, another message or packed numbers.
  Message& block(Field field, const std::string& contents) {
    constexpr std::uint64_t has_length = 2;
    append_varint(bytes, static_cast<std::uint64_t>(field) << 3 | has_length);
    append_varint(bytes, contents.size());
    bytes += contents;
    return *this;
  }
};

// Ids are ours plus one, since 0 stands for none.
class Encoder {
 public:
  explicit Encoder(const Export& what) : what_(what), model_(what.model) { string(""); }

  std::string encode() && {
    for (const Metric& metric : what_.metrics) {
      Message<OfValueType> type;
      type.number(OfValueType::type, string(std::string(metric.key)))
          .number(OfValueType::unit, string(std::string(unit_name(metric))));
      profile_.block(OfProfile::sample_type, type.bytes);
    }
    const std::uint64_t first_type = string(std::string(what_.metrics.front().key));
    const std::uint64_t command = string(command_of(model_));
    profile_.number(OfProfile::default_type, first_type)
        .number(OfProfile::comment, command)
        .number(OfProfile::duration, model_.run.elapsed_ns);
    for (const profile::ModuleId id : model_.modules.ids()) add_mapping(id);
    for (const views::CodeId id : model_.codes.ids()) {
      if (!model_[id].contexts.empty()) add_function(id);
    }
    const CallTree tree(model_, {.loops = what_.loops, .sites = true});
    for (const Call& call : tree.calls) {
      if (call.self != Amounts{}) add_sample(tree, call);
    }
    return std::move(profile_.bytes);
  }

 private:
  std::uint64_t string(const std::string& text) {
    const auto [at, is_new] = strings_.try_emplace(text, strings_.size());
    if (is_new) profile_.block(OfProfile::string, text);
    return at->second;
  }

  // It says that names and lines are known, so that pprof does not look for the binary.
  void add_mapping(profile::ModuleId id) {
    Message<OfMapping> mapping;
    mapping.number(OfMapping::id, id.index + 1)
        .number(OfMapping::file, string(printable(model_.modules[id].path)))
        .number(OfMapping::build_id, string(printable(model_.modules[id].build_id)))
        .number(OfMapping::has_functions, 1)
        .number(OfMapping::has_files, 1)
        .number(OfMapping::has_lines, 1);
    profile_.block(OfProfile::mapping, mapping.bytes);
  }

  void add_function(views::CodeId id) {
    Message<OfFunction> function;
    function.number(OfFunction::id, id.index + 1)
        .number(OfFunction::name, string(name_of(model_, id)))
        .number(OfFunction::file, string(file_of(model_, id)))
        .number(OfFunction::start_line, model_[id].location.line);
    profile_.block(OfProfile::function, function.bytes);
  }

  std::uint64_t location(views::CodeId code, views::Location at) {
    const std::uint32_t number = line_in(model_[code], at);
    const auto [known, is_new] = locations_.try_emplace({code, number}, locations_.size() + 1);
    if (!is_new) return known->second;
    Message<OfLine> line;
    line.number(OfLine::function, code.index + 1).number(OfLine::line, number);
    Message<OfLocation> location;
    location.number(OfLocation::id, known->second).block(OfLocation::line, line.bytes);
    if (model_[code].module) location.number(OfLocation::mapping, model_[code].module.index + 1);
    profile_.block(OfProfile::location, location.bytes);
    return known->second;
  }

  void add_sample(const CallTree& tree, const Call& leaf) {
    std::string stack;
    append_varint(stack, location(leaf.code, {}));
    for (const Call* call = &leaf; call->parent; call = &tree.calls[call->parent]) {
      append_varint(stack, location(tree.calls[call->parent].code, call->site));
    }
    std::string values;
    for (const Metric& metric : what_.metrics)
      append_varint(values, leaf.self.cost().*metric.field);
    Message<OfSample> sample;
    sample.block(OfSample::locations, stack).block(OfSample::values, values);
    profile_.block(OfProfile::sample, sample.bytes);
  }

  const Export& what_;
  const views::Model& model_;
  Message<OfProfile> profile_;
  std::unordered_map<std::string, std::uint64_t> strings_;
  std::map<std::pair<views::CodeId, std::uint32_t>, std::uint64_t> locations_;
};

}  // namespace

void write_pprof(const Export& what) {
  const std::string bytes = Encoder(what).encode();
  gzFile file = gzdopen(dup(fileno(what.out)), "wb");
  const bool written = gzfwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  if (gzclose(file) != Z_OK || !written) fail_with_errno("cannot write the export");
}

}  // namespace eaves::render
