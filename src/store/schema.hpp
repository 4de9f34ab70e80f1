// The one description of a result file. Its tables are created, written and read from this.
//
// To store something new, give its row type a columns() and add a line to tables(). A `column` is
// called with a name and a field: a number, a string, bytes, an Id, a MayBeNone, a Named, a Signed
// or a part of an isa::Class.
//
// A table or a column that format version 1 lacks takes a Since as its last argument. When an older
// file is read, such a table is empty and such a field keeps the default of its row type, unless
// store/upgrade derives it.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "profile/profile.hpp"
#include "store/result_file.hpp"

namespace eaves::store {

inline constexpr std::int64_t application_id = 0x45617665;  // "Eave"

// An Id that is NULL where it names nothing. A bare Id must name a row.
template <typename I>
struct MayBeNone {
  I& id;
};
template <typename I>
MayBeNone(I&) -> MayBeNone<I>;

// An enumerator, stored as its name.
template <typename E>
struct Named {
  E& value;
  std::span<const std::string_view> names;
};
template <typename E, typename Names>
Named(E&, const Names&) -> Named<E>;

// A 64-bit integer that may be negative. A bare one is a count or a time, and may not.
template <typename I>
struct Signed {
  I& value;
};
template <typename I>
Signed(I&) -> Signed<I>;

// The first format version that has a table or a column.
struct Since {
  std::int64_t version = 1;
};

inline constexpr std::array<std::string_view, 3> node_kinds{"called", "inlined", "loop"};
inline constexpr std::array<std::string_view, 2> roof_kinds{"compute", "memory"};

// Rows are const when written and mutable when read.
template <typename T, typename Row>
concept Is = std::same_as<std::remove_const_t<T>, Row>;

void columns(auto& column, Is<std::string> auto& text) { column("text", text); }

void columns(auto& column, Is<profile::Location> auto& location) {
  column("file", MayBeNone{location.file});
  column("line", location.line);
}

void columns(auto& column, Is<ProbeTime> auto& probes) {
  column("probe_ns", probes.probe_ns, Since{2});
  column("lookup_ns", probes.lookup_ns, Since{2});
}

void columns(auto& column, Is<profile::Run> auto& run) {
  column("host", run.host);
  column("cpus", run.cpus);
  column("started", run.started);
  column("elapsed_ns", run.elapsed_ns);
  column("exit_code", run.exit_code);
  column("complete", run.complete);
  column("counted", run.counted);
  column("timed", run.timed);
  column("rank", run.rank);
  column("world_size", run.world_size);
  column("job", run.job);
  column("only_is_ignored", run.only_is_ignored, Since{2});
}

void columns(auto& column, Is<profile::Omission> auto& omission) {
  column("reason", omission.reason);
  column("flop", omission.flop);
  column("instructions", omission.instructions);
  column("cpu_ns", omission.cpu_ns);
}

void columns(auto& column, Is<machine::Machine> auto& machine) {
  column("cpu", machine.cpu);
  column("kind", machine.kind);
  column("cores", machine.cores);
}

void columns(auto& column, Is<machine::Roof> auto& roof) {
  column("kind", Named{roof.kind, roof_kinds});
  column("name", roof.limit);
  column("precision", roof.precision);
  column("threads", roof.threads);
  column("value", roof.value);
  column("spread", roof.spread);
}

void columns(auto& column, Is<machine::Constants> auto& constants) {
  for_each_constant(constants, [&](const char* key, const char*, auto& ns) { column(key, ns); });
}

void columns(auto& column, Is<profile::Module> auto& module) {
  column("path", module.path);
  column("build_id", module.build_id);
  column("kind", Named{module.kind, profile::Module::kind_names}, Since{2});
}

void columns(auto& column, Is<profile::File> auto& file) {
  column("path", file.path);
  column("md5", file.md5, Since{2});
  column("built_ns", Signed{file.built_ns}, Since{2});
  column("text", Named{file.text, profile::File::text_names}, Since{2});
}

void columns(auto& column, Is<profile::Function> auto& function) {
  column("name", function.name);
  column("parameters", function.parameters);
  column("module", MayBeNone{function.module});
  columns(column, function.location);
  column("is_mpi", function.is_mpi);
  column("aliases", function.aliases, Since{2});
  column("kind", Named{function.kind, profile::Function::kind_names}, Since{2});
  column("is_collective", function.is_collective, Since{2});
  column("is_python", function.is_python, Since{2});
}

void columns(auto& column, Is<profile::Loop> auto& loop) {
  column("function", loop.function);
  column("module", MayBeNone{loop.module});
  column("address", loop.offset);
  columns(column, loop.location);
  column("library_file", MayBeNone{loop.library_location.file}, Since{2});
  column("library_line", loop.library_location.line, Since{2});
}

void columns(auto& column, Is<profile::Node> auto& node) {
  column("parent", MayBeNone{node.parent});
  column("kind", Named{node.kind, node_kinds});
  column("function", node.function);
  column("loop", MayBeNone{node.loop});
  column("call_file", MayBeNone{node.call_site.file});
  column("call_line", node.call_site.line);
  column("is_partial", node.is_partial, Since{2});
  column("lacks_callees", node.lacks_callees, Since{2});
}

void columns(auto& column, Is<profile::Thread> auto& thread) {
  column("pid", thread.pid);
  column("number", thread.number);
}

void columns(auto& column, Is<profile::Tally> auto& tally) {
  column("node", tally.node);
  column("thread", tally.thread);
  column("calls", tally.calls);
  column("iterations", tally.iterations);
  column("instructions", tally.instructions);
  column("bytes_read", tally.bytes_read);
  column("bytes_written", tally.bytes_written);
  column("cpu_ns", tally.cpu_ns);
  column("wait_ns", tally.wait_ns);
  column("samples", tally.samples);
  column("first_ns", tally.first_ns);
  column("last_ns", tally.last_ns);
  columns(column, tally.probes);
}

void columns(auto& column, Is<profile::NodeMix> auto& row) {
  column("node", row.node);
  column("operation", row.mix.kind.operation);
  column("precision", row.mix.kind.precision);
  column("width", row.mix.kind.width);
  column("instructions", row.mix.instructions);
  column("operations", row.mix.operations);
  column("masked_lanes", row.mix.masked_lanes);
  column("active_lanes", row.mix.active_lanes);
}

void columns(auto& column, Is<profile::NodeMessages> auto& row) {
  column("node", row.node);
  column("rank", row.rank);
  column("peer", row.peer);
  column("messages_sent", row.volume.messages_sent);
  column("messages_received", row.volume.messages_received);
  column("bytes_sent", row.volume.bytes_sent);
  column("bytes_received", row.volume.bytes_received);
  column("bytes", row.volume.bytes);
}

void columns(auto& column, Is<profile::Line> auto& line) {
  column("function", line.function);
  columns(column, line.location);
  column("instructions", line.instructions);
  column("flop", line.flop);
  column("advisor_flop", line.advisor_flop);
  column("bytes", line.bytes);
  column("cpu_ns", line.cpu_ns);
  columns(column, line.probes);
  column("user_function", MayBeNone{line.user_function}, Since{2});
  column("user_file", MayBeNone{line.user_location.file}, Since{2});
  column("user_line", line.user_location.line, Since{2});
}

void columns(auto& column, Is<profile::Excerpt> auto& excerpt) {
  columns(column, excerpt.location);
  column("text", excerpt.text);
}

void columns(auto& column, Is<profile::Block> auto& block) {
  column("module", MayBeNone{block.module});
  column("address", block.offset);
  column("executions", block.executions);
}

void columns(auto& column, Is<profile::Edge> auto& edge) {
  column("source", edge.source);
  column("target", MayBeNone{edge.target});
  column("count", edge.count);
}

void columns(auto& column, Is<profile::Disassembly> auto& instruction) {
  column("function", instruction.function);
  column("loop", MayBeNone{instruction.loop});
  column("module", MayBeNone{instruction.module});
  column("address", instruction.offset);
  columns(column, instruction.location);
  column("text", instruction.text);
  column("executions", instruction.executions);
  column("cpu_ns", instruction.cpu_ns);
  columns(column, instruction.probes);
  column("bytes", instruction.bytes, Since{2});
  column("block", MayBeNone{instruction.block}, Since{2});
  column("is_on_chain", instruction.is_on_chain, Since{2});
}

void columns(auto& column, Is<profile::Producer> auto& producer) {
  column("module", producer.module);
  column("address", producer.offset);
  column("text", producer.text);
}

void columns(auto& column, Is<profile::Experiment> auto& experiment) {
  column("function", experiment.function);
  column("loop", MayBeNone{experiment.loop});
  column("variant", Named{experiment.variant, profile::Experiment::variant_names});
  column("instructions", experiment.instructions);
  column("ns", experiment.ns);
}

void columns(auto& column, Is<profile::Tracing> auto& tracing) {
  column("caches", tracing.caches);
  column("exact", tracing.exact);
  column("loop", tracing.loop);
  column("has_other_caches", tracing.has_other_caches, Since{2});
}

void columns(auto& column, Is<profile::Variable> auto& variable) {
  column("variable_kind", Named{variable.kind, profile::Variable::kind_names});
  column("variable", variable.name);
  column("allocation_file", MayBeNone{variable.allocated_at.file});
  column("allocation_line", variable.allocated_at.line);
  column("allocation_callers", variable.callers, Since{2});
  column("address", variable.address);
  column("size", variable.bytes);
}

void columns(auto& column, Is<profile::Access> auto& access) {
  column("site", access.site);
  column("function", access.function);
  columns(column, access.location);
  column("direction", Named{access.direction, profile::Access::direction_names});
  column("pattern", Named{access.pattern, memory::pattern_names});
  column("stride_bytes", Signed{access.stride_bytes});
  column("element_bytes", access.element_bytes);
  columns(column, access.variable);
  column("twin", access.twin);
  column("count", access.count);
  for (std::size_t i = 0; i < access.counts.size(); ++i) {
    column(memory::pattern_names[i], access.counts[i]);
  }
}

void columns(auto& column, Is<profile::NodeTraffic> auto& row) {
  column("node", row.node);
  column("l1_misses", row.traffic.l1_misses.value);
  column("l1_instructions", row.traffic.l1_misses.instructions);
  column("l2_bytes", row.traffic.bytes[0].value);
  column("l2_instructions", row.traffic.bytes[0].instructions);
  column("l3_bytes", row.traffic.bytes[1].value);
  column("l3_instructions", row.traffic.bytes[1].instructions);
  column("dram_bytes", row.traffic.bytes[2].value);
  column("dram_instructions", row.traffic.bytes[2].instructions);
  column("lines_fetched", row.traffic.lines_fetched);
  column("bytes_used", row.traffic.bytes_used);
}

void columns(auto& column, Is<profile::NodeStalls> auto& row) {
  column("node", row.node);
  column("call_ns", row.stalls.kernel.call_ns);
  column("fault_ns", row.stalls.kernel.fault_ns);
  column("refault_ns", row.stalls.kernel.refault_ns);
  column("faults", row.stalls.kernel.faults);
  column("modelled_instructions", row.stalls.modelled_instructions);
  column("branches", row.stalls.branches);
  column("mispredictions", row.stalls.mispredictions);
  column("exit_mispredictions", row.stalls.exit_mispredictions);
  column("resolve_cycles", row.stalls.resolve_cycles);
  column("misses", row.stalls.misses);
  column("strided_misses", row.stalls.strided_misses);
  column("l2_unprefetched", row.stalls.unprefetched[0]);
  column("l3_unprefetched", row.stalls.unprefetched[1]);
  column("dram_unprefetched", row.stalls.unprefetched[2]);
  column("l2_exposed", row.stalls.exposed[0]);
  column("l3_exposed", row.stalls.exposed[1]);
  column("dram_exposed", row.stalls.exposed[2]);
  column("dependent_misses", row.stalls.dependent_misses);
  column("tlb_misses", row.stalls.tlb_misses);
  column("conflict_misses", row.stalls.conflict_misses);
  column("searched_instructions", row.stalls.searched_instructions);
  column("false_transfers", row.stalls.false_transfers);
  column("true_transfers", row.stalls.true_transfers);
}

void columns(auto& column, Is<profile::StallSource> auto& source) {
  column("node", source.node);
  column("kind", Named{source.kind, profile::StallSource::kind_names});
  columns(column, source.location);
  columns(column, source.variable);
  column("weight", source.weight);
}

void columns(auto& column, Is<profile::MemoryOperand> auto& operand) {
  column("module", MayBeNone{operand.module});
  column("address", operand.offset);
  column("number", operand.number);
  column("is_regular", operand.is_regular);
  column("step_bytes", Signed{operand.step_bytes});
  column("data_address", operand.address);
}

void columns(auto& column, Is<profile::LoopSpan> auto& span) {
  column("loop", span.loop);
  column("fewest_trips", span.fewest_trips);
  column("most_trips", span.most_trips);
  column("footprint_bytes", span.footprint_bytes);
}

void columns(auto& column, Is<profile::LoopWatch> auto& watch) {
  column("loop", watch.loop);

  column("unrolling", watch.unrolling);
  column("iterations", watch.iterations);
  column("consecutive_iterations", watch.window);
  column("covered_iterations", watch.covered_iterations);
  column("doubt", Named{watch.doubt, dependence::doubt_names});
  column("outgrew_shadow", watch.outgrew_shadow);
  column("calls", watch.obstacles.calls);
  column("diverges", watch.obstacles.diverges);
  column("exits_early", watch.obstacles.exits_early);
  column("may_alias", watch.obstacles.may_alias);
  column("skips_vectors", watch.obstacles.skips_vectors);
  column("data_instructions", watch.vector_use.instructions);
  column("vector_instructions", watch.vector_use.vector_instructions);
  column("data_lanes", watch.vector_use.lanes);
  column("data_bytes", watch.vector_use.bytes);
}

void columns(auto& column, Is<profile::Dependence> auto& row) {
  column("loop", row.loop);
  column("type", Named{row.type, dependence::type_names});
  column("role", Named{row.role, dependence::role_names});
  column("operator", Named{row.combiner, dependence::combiner_names});
  column("is_float", row.is_float);
  column("is_forward", row.is_forward);
  column("is_regular", row.is_regular);
  column("in_register", row.in_register);
  column("distance", row.distance);
  column("machine_distance", row.machine_distance);
  column("source_function", row.source.function);
  column("source_file", MayBeNone{row.source.location.file});
  column("source_line", row.source.location.line);
  column("source_module", MayBeNone{row.source.module});
  column("source_address", row.source.offset);
  column("sink_function", row.sink.function);
  column("sink_file", MayBeNone{row.sink.location.file});
  column("sink_line", row.sink.location.line);
  column("sink_module", MayBeNone{row.sink.module});
  column("sink_address", row.sink.offset);
  columns(column, row.variable);
}

// Calls `table` with each table's name and rows; a span stands for exactly one row. A table comes
// before those that refer to it.
void tables(auto& table, Is<profile::Profile> auto& profile, Detail detail) {
  table("run", std::span(&profile.run, 1));
  table("arguments", profile.run.command);
  table("notes", profile.run.notes);
  table("omissions", profile.run.omissions, Since{2});
  table("unmatched", profile.run.unmatched, Since{2});
  table("machine", std::span(&profile.machine, 1));
  if (detail == Detail::run) return;

  table("roofs", profile.roofs);
  table("constants", std::span(&profile.constants, 1), Since{2});
  table("modules", profile.modules);
  table("files", profile.files);
  table("functions", profile.functions);
  table("loops", profile.loops);
  table("nodes", profile.nodes);
  table("threads", profile.threads);
  table("tallies", profile.tallies);
  table("mixes", profile.mixes);
  table("traffic", profile.traffic);
  table("experiments", profile.experiments, Since{2});
  table("watching", std::span(&profile.tracing, 1));
  table("accesses", profile.accesses);
  table("cache_traffic", profile.cache_traffic);
  table("spans", profile.spans);
  table("stalls", profile.stalls, Since{2});
  table("stall_sources", profile.stall_sources, Since{2});
  table("loop_watches", profile.watches, Since{2});
  table("dependences", profile.dependences, Since{2});
  if (detail == Detail::tree) return;

  table("lines", profile.lines);
  table("excerpts", profile.excerpts);
  table("blocks", profile.blocks, Since{2});
  table("edges", profile.edges, Since{2});
  table("disassembly", profile.disassembly);
  table("producers", profile.producers, Since{2});
  table("operands", profile.operands, Since{2});
}

// Wraps a visitor of tables or of columns, so that it sees only those which `version` has.
auto as_of(std::int64_t version, auto& visit) {
  return [version, &visit](std::string_view name, auto&& item, Since since = {}) {
    if (since.version <= version) visit(name, item);
  };
}

void visit_columns(auto& visit, auto& row, std::int64_t version = format_version) {
  auto column = as_of(version, visit);
  columns(column, row);
}

void visit_tables(auto& visit, Is<profile::Profile> auto& profile, Detail detail,
                  std::int64_t version = format_version) {
  auto table = as_of(version, visit);
  tables(table, profile, detail);
}

// The names of the columns of `Row`, joined by commas.
template <typename Row>
std::string column_list(std::int64_t version = format_version) {
  std::string list;
  auto add = [&](std::string_view name, const auto&) {
    list.append(list.empty() ? "" : ", ").append(name);
  };
  const Row row{};
  visit_columns(add, row, version);
  return list;
}

}  // namespace eaves::store
