#include "engine/clients/mpi/mpi.hpp"

#include <algorithm>

#include "engine/clients/mpi/calls.hpp"
#include "engine/clients/mpi/state.hpp"
#include "engine/engine.hpp"

namespace eaves::engine::mpi {
namespace {

using capture::Arrival;
using capture::Origin;

// Of a function that takes callbacks. It is the one operation without arguments.
constexpr Operation registration{};

// Whether code in `context` works for a function that `is_mpi`, and not for the user.
template <typename IsMpi>
bool is_within(const State& state, const Context* context, IsMpi is_mpi) {
  for (; context != nullptr; context = context->parent) {
    if (state.callbacks.contains(context->routine)) return false;
    if (context->origin == Origin::own || is_mpi(state.library.entry_of(*context->routine)))
      return true;
  }
  return false;
}

// Bindings call the C function, and MPI's own parts, such as its I/O, call others.
const Operation* operation_at(const State& state, const Context& context) {
  const Library::Entry entry = state.library.entry_of(*context.routine);
  if (!entry.is_c || !entry.function->operation || state.library.abi == nullptr) return nullptr;
  const Operation& operation = *entry.function->operation;
  const bool is_inner = is_within(state, context.parent, [](auto outer) { return outer.is_c; });
  return is_inner ? nullptr : &operation;
}

void name_routine(Engine& engine, const Routine& routine, const Library::Function& function) {
  State& state = *engine.mpi;
  if (!state.named.insert(&routine).second) return;
  if (state.named.size() == 1 && state.library.abi == nullptr)
    engine.journal.note(
        "This MPI is compatible with neither Open MPI nor MPICH, so its bytes are not counted.");
  engine.journal.add(format::MpiRoutineRecord{routine.id, function.module},
                     std::span<const char>(function.name));
}

// The ones that MPI itself offers, such as MPI_COMM_DUP_FN, are no code of the user's.
void note_callbacks(Engine& engine, const Thread& thread, const Routine& registrar) {
  State& state = *engine.mpi;
  const Routine* program = engine.routines.at(engine.program_entry);
  const auto [first, count] = state.library.entry_of(registrar).function->callbacks;
  for (const Register argument : std::span(argument_registers).subspan(first, count)) {
    const Routine* routine = engine.routines.at(thread.regs[argument]);
    if (routine == nullptr || (state.library.implements_mpi(routine->module) &&
                               (program == nullptr || routine->module != program->module)))
      continue;
    if (state.callbacks.insert(routine).second)
      engine.journal.add(format::MpiRoutineRecord{routine->id, {}});
  }
}

template <typename T>
std::span<T> allocate(State& state, std::size_t count) {
  return {static_cast<T*>(state.memory.allocate(count * sizeof(T), alignof(T))), count};
}

void supply(Engine& engine, Calls& calls) {
  State& state = *engine.mpi;
  const Need& need = calls.need;
  switch (need.kind) {
    case Need::Kind::nothing: break;
    case Need::Kind::room:
      calls.stack[calls.depth].awaited = allocate<Call::Awaited>(state, 2 * need.key);
      calls.stack[calls.depth].statuses = allocate<OpenMpiStatus>(state, 2 * need.key);
      break;
    case Need::Kind::request: state.requests[need.key] = {}; break;
    case Need::Kind::message: state.messages[need.key] = {}; break;
    case Need::Kind::counters: {
      const auto peer = static_cast<std::int32_t>(need.key);
      const Counter first = engine.threads.new_counters(sizeof(Volume) / sizeof(std::int64_t));
      engine.journal.add(format::MessagesRecord{need.context->id, state.world_rank, peer, first});
      state.volumes[State::key_of(*need.context, peer)] = first;
      break;
    }
    case Need::Kind::datatype: calls.inquiry = ask_about_datatype(state, need.key); break;
    case Need::Kind::communicator: calls.inquiry = ask_about_communicator(state, need.key); break;
    case Need::Kind::peers: calls.inquiry = ask_for_peers(state, need.key); break;
    case Need::Kind::no_op: calls.inquiry = ask_for_no_op(state); break;
    case Need::Kind::new_communicator: {
      Call& call = calls.top();
      call.booked = 1;
      const Handle model = call.has(Role::communicator)
                               ? state.library.abi->handle_in(call[Role::communicator])
                               : need.key;
      calls.inquiry = ask_about_new_communicator(state, need.key, model);
      break;
    }
  }
}

// The program has just seen a call return, so it has nothing below its stack pointer. A return
// address of zero ends a signal handler's backtrace.
bool send_to_ask(Engine& engine, Thread& thread, const Question& question) {
  const Library::Function* function = engine.mpi->library.function_named(question.function);
  Routine* routine = function != nullptr ? engine.routines.at(function->profiling_entry) : nullptr;
  constexpr Address stack_alignment = 16;
  const Address stack =
      align_down(thread.mpi_calls->registers[rsp], stack_alignment) - stack_alignment;
  if (routine == nullptr || !engine.gate().write(stack - sizeof(Address), Address{0})) {
    if (engine.mpi->unanswered.insert(question.function).second)
      engine.journal.note(fmt::format("This program has no P{}, so some MPI bytes are missing.",
                                      question.function));
    return false;
  }
  for (std::size_t i = 0; i < argument_registers.size(); ++i)
    thread.regs[argument_registers[i]] = question.arguments[i];
  thread.regs[rsp] = stack - sizeof(Address);
  thread.mpi_return = stack;
  thread.context = &engine.contexts.root(*routine, Origin::own);
  thread.go(Move::beginning(), function->profiling_entry);
  return true;
}

// Returns whether the thread has been sent off with a question. If not, it is where it was.
bool inquire(Engine& engine, Thread& thread) {
  Calls& calls = *thread.mpi_calls;
  while (const Question* question = calls.inquiry.next())
    if (send_to_ask(engine, thread, *question)) return true;
  calls.inquiry = {};
  thread.regs = calls.registers;
  thread.flags = calls.flags;
  thread.context = calls.context;
  thread.go(calls.move, calls.top().return_address);
  thread.mpi_return = calls.top().stack;
  return false;
}

}  // namespace

void study(Engine& engine, const Module& module, const ElfImage& image,
           const capture::Module& file) {
  if (engine.mpi == nullptr) engine.mpi = new State;  // lasts as long as the process
  engine.mpi->library.add(module, image, file);
}

bool watch(Engine& engine, Link& link) {
  const State& state = *engine.mpi;
  const Routine& routine = *link.context->routine;
  const Library::Function* function = state.library.entry_of(routine).function;
  if (function == nullptr || link.target != routine.entry || link.context->origin == Origin::own ||
      (link.arrival != Arrival::call && link.arrival != Arrival::jump))
    return function != nullptr;
  name_routine(engine, routine, *function);
  // These take some 300,000 paths, call nothing of the user's, and are one row in the end.
  if (function->name == "MPI_Init" || function->name == "MPI_Init_thread")
    link.context->flat = true;
  link.operation = operation_at(state, *link.context);
  if (link.operation != nullptr) link.context->watched = true;
  if (function->callbacks.count != 0 &&
      !is_within(state, link.source, [](auto outer) { return outer.function != nullptr; }))
    link.operation = &registration;
  if (link.operation != nullptr) link.hooked = true;
  return true;
}

void enter(Engine& engine, Thread& thread, const Link& link) {
  if (link.operation->arguments == 0) return note_callbacks(engine, thread, *link.context->routine);
  if (thread.mpi_calls == nullptr)
    thread.mpi_calls = new Calls;  // stays with the thread's thread area
  while (!begin_call(thread, link)) supply(engine, *thread.mpi_calls);
}

void leave(Engine& engine, Thread& thread) {
  Calls& calls = *thread.mpi_calls;
  if (calls.inquiry && inquire(engine, thread)) return;
  while (!end_call(thread)) {
    supply(engine, calls);
    if (!calls.inquiry) continue;
    calls.registers = thread.regs;
    calls.flags = thread.flags;
    calls.context = thread.context;
    calls.move = thread.move;
    if (inquire(engine, thread)) return;
  }
}

}  // namespace eaves::engine::mpi
