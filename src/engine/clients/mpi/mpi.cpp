#include "engine/clients/mpi/mpi.hpp"

#include "engine/clients/mpi/arguments.hpp"
#include "engine/clients/mpi/calls.hpp"
#include "engine/clients/mpi/state.hpp"
#include "engine/core/safe_copy.hpp"
#include "engine/engine.hpp"

namespace eaves::engine::mpi {
namespace {

using capture::Arrival;
using capture::Origin;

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

bool starts_mpi(const Library::Function* function) {
  return function != nullptr &&
         (function->name == "MPI_Init" || function->name == "MPI_Init_thread");
}

// Returns the operation only for the outermost C entry point, since language bindings and MPI's own
// parts, such as its I/O, call C entry points too.
const Operation* operation_at(const State& state, const Context& context, bool has_events) {
  const Library::Entry entry = state.library.entry_of(*context.routine);
  if (!entry.is_c || !entry.function->operation || state.library.abi == nullptr) return nullptr;
  const Operation& operation = *entry.function->operation;
  const bool moves_nothing = operation.kind == Operation::Kind::other ||
                             operation.kind == Operation::Kind::peek ||
                             operation.kind == Operation::Kind::barrier;
  if (moves_nothing && !has_events) return nullptr;
  const bool is_inner = is_within(state, context.parent, [](auto outer) { return outer.is_c; });
  return is_inner ? nullptr : &operation;
}

void name_routine(Engine& engine, const Routine& routine, const Library::Function& function) {
  State& state = client<Monitor>->state();
  if (!state.named.insert(&routine).second) return;
  if (state.named.size() == 1 && state.library.abi == nullptr)
    engine.journal.note(
        "This MPI is compatible with neither Open MPI nor MPICH, so its bytes are not counted.");
  engine.journal.add(format::MpiRoutineRecord{routine.id, function.module},
                     std::span<const char>(function.name));
}

// Records the user's callbacks. Those that MPI itself offers, such as MPI_COMM_DUP_FN, are skipped.
void note_callbacks(Engine& engine, const Thread& thread, const Routine& registrar) {
  State& state = client<Monitor>->state();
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

void supply(Thread& thread, Calls& calls) {
  Engine& engine = *thread.engine;
  State& state = client<Monitor>->state();
  const Need& need = calls.need;
  switch (need.kind) {
    case Need::Kind::nothing: break;
    case Need::Kind::room:
      calls.next->awaited = allocate<Call::Awaited>(state, 2 * need.key);
      calls.next->statuses = allocate<StandardStatus>(state, 2 * need.key);
      break;
    case Need::Kind::request: state.requests[need.key] = {}; break;
    case Need::Kind::message: state.messages[need.key] = {}; break;
    case Need::Kind::log: thread.events.make_room(need.key); break;
    case Need::Kind::channels:
      state.channels.resize(std::max<std::size_t>(state.channels.size(), need.key + 1));
      state.channels[need.key] = std::make_unique<Channels>();
      break;
    case Need::Kind::counters: {
      const auto peer = static_cast<std::int32_t>(need.key);
      const Counter first = engine.threads.new_counters(sizeof(Volume) / sizeof(std::int64_t));
      engine.journal.add(format::MessagesRecord{need.context->id, state.world_rank, peer, first});
      state.volumes[State::key_of(*need.context, peer)] = first;
      break;
    }
    case Need::Kind::datatype: calls.query = query_datatype(state, need.key); break;
    case Need::Kind::communicator: calls.query = query_communicator(state, need.key); break;
    case Need::Kind::peers: calls.query = query_peers(state, need.key); break;
    case Need::Kind::world:
      calls.top().recorded = 1;
      calls.query = query_world(state, engine.journal.header().mpi_world);
      break;
    case Need::Kind::no_op: calls.query = query_no_op(state); break;
    case Need::Kind::new_communicator: {
      Call& call = calls.top();
      call.recorded = 1;
      const Arguments arguments(thread, calls, call, *call.hook->operation);
      const Handle model =
          arguments.has(Role::communicator) ? arguments.handle(Role::communicator) : need.key;
      calls.query = query_new_communicator(state, need.key, model);
      break;
    }
  }
}

// Sets the thread up to call an MPI function. A call has just returned, so the program has nothing
// below its stack pointer. The return address is zero, which ends a signal handler's backtrace.
bool start_query_call(Engine& engine, Thread& thread, const QueryCall& query_call) {
  State& state = client<Monitor>->state();
  const Library::Function* function = state.library.function_named(query_call.function);
  Routine* routine = function != nullptr ? engine.routines.at(function->profiling_entry) : nullptr;
  constexpr Address stack_alignment = 16;
  const Address stack =
      align_down(state_of<Calls>(thread)->registers[rsp], stack_alignment) - stack_alignment;
  if (routine == nullptr || !safe_write(stack - sizeof(Address), Address{0})) {
    if (state.missing_functions.insert(query_call.function).second)
      engine.journal.note(fmt::format("This program has no P{}, so some MPI bytes are missing.",
                                      query_call.function));
    return false;
  }
  for (std::size_t i = 0; i < argument_registers.size(); ++i)
    thread.regs[argument_registers[i]] = query_call.arguments[i];
  thread.regs[rsp] = stack - sizeof(Address);
  thread.await_return(*state_of<Calls>(thread)->top().hook, stack);
  thread.context = &engine.contexts.root(*routine, Origin::own);
  thread.go(Move::beginning(), function->profiling_entry);
  return true;
}

// Returns whether the thread has been sent to make the query's next call. If the query is over, the
// thread's own state is restored instead.
bool advance_query(Engine& engine, Thread& thread) {
  Calls& calls = *state_of<Calls>(thread);
  while (const QueryCall* query_call = calls.query.next())
    if (start_query_call(engine, thread, *query_call)) return true;
  calls.query = {};
  thread.regs = calls.registers;
  thread.flags = calls.flags;
  thread.context = calls.context;
  thread.go(calls.move, calls.top().return_address);
  thread.await_return(*calls.top().hook, calls.top().stack);
  return false;
}

void enter(Thread& thread, const Link& link) {
  Calls*& calls = state_of<Calls>(thread);
  if (calls == nullptr) {
    calls = new Calls(client<Monitor>->state());
    ++calls->state.callers;
  }
  while (!begin_call(thread, link)) supply(thread, *calls);
}

void leave(Thread& thread) {
  Engine& engine = *thread.engine;
  Calls& calls = *state_of<Calls>(thread);
  if (calls.query && advance_query(engine, thread)) return;
  while (!end_call(thread)) {
    supply(thread, calls);
    if (!calls.query) continue;
    calls.registers = thread.regs;
    calls.flags = thread.flags;
    calls.context = thread.context;
    calls.move = thread.move;
    if (advance_query(engine, thread)) return;
  }
}

// The hook of a function that takes callbacks.
constexpr Hook registration{[](Thread& thread, const Link& link) {
  note_callbacks(*thread.engine, thread, *link.context->routine);
}};

}  // namespace

// Hooks depend on the caller, so link_added() sets them. This only spots modules with MPI.
const Hook* Monitor::find_hook(std::string_view symbol) {
  mentions_mpi_ |= may_be_mpi(symbol);
  return nullptr;
}

void Monitor::module_loaded(const Module& module, const ElfImage& image,
                            const capture::Module& file) {
  if (!std::exchange(mentions_mpi_, false)) return;
  if (!state_) state_ = std::make_unique<State>();
  state_->library.add(module, image, file);
}

bool Monitor::link_added(Link& link) {
  const Routine& routine = *link.context->routine;
  if (!state_ || routine.is_ordinary) return false;
  const Library::Function* function = state_->library.entry_of(routine).function;
  if (function == nullptr || link.target != routine.entry || link.context->origin == Origin::own ||
      (link.arrival != Arrival::call && link.arrival != Arrival::jump))
    return function != nullptr;
  name_routine(engine_, routine, *function);
  link.context->anchor = nullptr;  // all that runs beneath the function must count as its own
  // These take some 300,000 paths, call nothing of the user's, and are one row in the end.
  if (starts_mpi(function)) link.context->flat = true;
  const bool has_events = engine_.settings.event_bytes != 0;
  if (const Operation* operation = operation_at(*state_, *link.context, has_events)) {
    link.context->has_hooked_return = true;
    const auto [known, is_new] =
        hooks_.try_emplace(operation, CallHook{{.enter = enter, .leave = leave}, operation});
    if (is_new) add_fast_path(known->second);
    link.hook = &known->second;
  }
  if (function->callbacks.count != 0 &&
      !is_within(*state_, link.source, [](auto outer) { return outer.function != nullptr; }))
    link.hook = &registration;
  return true;
}

bool Monitor::needs_path(const Routine& routine) {
  return state_ && state_->library.entry_of(routine).function != nullptr;
}

// A thread that continues the counts of one of the program's cannot be told from that.
void Monitor::thread_starting(Thread& thread, const Thread* parent) {
  if (Calls* calls = state_of<Calls>(thread)) calls->next = calls->stack.data();
  const bool is_first_in_area = thread.tid == 0;
  if (!state_ || parent == nullptr || !is_first_in_area || thread.process != parent->process)
    return;
  thread.is_helper = parent->is_helper || is_within(*state_, parent->context, [](auto outer) {
                       return outer.function != nullptr;
                     });
  if (thread.is_helper) engine_.journal.add(format::HelperRecord{thread.number});
}

void Monitor::executing(const Thread& thread, capture::Executable& program,
                        capture::Settings& /*settings*/) {
  using Verdict = capture::Executable::Verdict;
  if (program.verdict != Verdict::runnable || !state_ ||
      !is_within(*state_, thread.context, [](auto outer) { return starts_mpi(outer.function); }))
    return;
  program.verdict = Verdict::native_only;
  program.reason = "it is a helper that MPI started for itself";
}

}  // namespace eaves::engine::mpi
