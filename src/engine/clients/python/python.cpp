#include "engine/clients/python/python.hpp"

#include <fmt/core.h>

#include <utility>

#include "engine/code/elf_image.hpp"
#include "engine/dispatch/follow.hpp"
#include "engine/engine.hpp"
#include "x86/value_probe.hpp"

namespace eaves::engine {

// A program that has CPython linked into it keeps its own functions, so the file's name decides.
void Python::module_loaded(const Module& module, const ElfImage& image,
                           const capture::Module& file) {
  const std::string name = file.path.substr(file.path.rfind('/') + 1);
  for (const char* start : {"libc.so", "libc-", "ld-", "libpthread", "libdl", "[vdso]"})
    if (name.starts_with(start)) c_library_.insert(&module);
  if (interpreter_ != nullptr || !(name.starts_with("python") || name.starts_with("libpython")) ||
      !image.address_of("PyEval_EvalCode"))
    return;
  python_ = CPython::of(image, file.bias);
  if (!python_) {
    engine_.journal.note(
        fmt::format("{} is none of the usual builds of CPython 3.10 to 3.13, so its C functions "
                    "are shown in place of the Python ones.",
                    file.path));
    return;
  }
  interpreter_ = &module;
  paths_.emplace(engine_, *python_);
  engine_.routines.module(module.id()).watch_flops();
  engine_.journal.add(format::InterpreterRecord{module.id()});
}

bool Python::is_interpreting(const Context& context) const {
  if (interpreter_ == nullptr) return false;
  if (context.routine->module == interpreter_) return true;
  if (!context.flat) return false;
  const Context* top = &context;
  while (top->parent != nullptr && top->parent->flat) top = top->parent;
  return top->origin == capture::Origin::interpreter;
}

Context* Python::find_host(const Context& caller, Routine& callee) {
  if (interpreter_ == nullptr ||
      (callee.module != interpreter_ && caller.routine->module != interpreter_))
    return nullptr;
  return &engine_.contexts.root(*first_routine_, capture::Origin::interpreter, caller.zone);
}

// No Python code runs in a cold context, so the stack is as it was at the call.
Context* Python::find_opener(Thread& thread) { return look_up(thread, *thread.context, 0).line; }

const Hook* Python::find_redirect(const Thread& thread) {
  static constexpr Hook to_extension{
      .enter =
          [](Thread& caller, const Link& link) {
            take_over(caller, *client<Python>->look_up(caller, *caller.context, 0).line,
                      Move::to_extension(), link.target);
          },
      .try_enter = try_enter_extension,
      .redirects = true};
  if (interpreter_ == nullptr) return nullptr;
  const Mapping* mapping = engine_.mappings.at(thread.target);
  if (mapping == nullptr || !mapping->executable()) return nullptr;
  if (mapping->module == interpreter_ && first_routine_ == nullptr)
    first_routine_ = engine_.routines.at(thread.target);
  if (mapping->module == interpreter_ || c_library_.contains(mapping->module) ||
      !is_interpreting(*thread.context))
    return nullptr;
  if (thread.move.kind == Move::Kind::call) return &to_extension;
  // Any jump but a tail call goes back to a frame that exists, as a longjmp does.
  if (thread.move.kind != Move::Kind::jump) return nullptr;
  const Routine& routine = *engine_.routines.at(thread.target);
  const bool is_tail_call = routine.bounds ? routine.entry == thread.target
                                           : thread.context->routine->module == interpreter_;
  return is_tail_call ? &to_extension : nullptr;
}

bool Python::link_added(Link& link) {
  static constexpr Hook after_flop{.enter =
                                       [](Thread& thread, const Link& taken) {
                                         ++thread.counter(client<Python>->look_up(thread, *thread.context, taken.from).flops);
                                       },
                                   .try_enter = try_count_flop};
  static constexpr Hook code_freed{[](Thread& thread, const Link&) {
    if (client<Python>->paths_->forget(thread.regs[rdi])) ++client<Python>->generation_;
  }};
  if (interpreter_ == nullptr || link.context->routine->module != interpreter_) return false;
  if (link.arrival != capture::Arrival::branch && link.target == python_->code_destructor()) {
    link.hook = &code_freed;
  } else if (link.arrival == capture::Arrival::branch) {
    const std::optional<Step> step = read_step(link.from, engine_.routines.code_limit(link.from));
    if (step && step->is_flop && !x86::value_probe_of(step->instruction)) link.hook = &after_flop;
  }
  return true;
}

Counter Python::flop_counter(const Context& line, Address instruction) {
  Counter& counter = flop_counters_[{&line, instruction}];
  if (counter != 0) return counter;
  counter = engine_.threads.new_counters(1);
  if (const std::optional<Step> step =
          read_step(instruction, engine_.routines.code_limit(instruction)))
    engine_.journal.add(format::PythonFlopRecord{line.id, counter}, step->bytes());
  return counter;
}

Python::Cached Python::look_up(Thread& thread, const Context& context, Address flop) {
  ThreadState*& state = state_of<ThreadState>(thread);
  if (state == nullptr) state = &threads_.emplace_back();
  if (python_->current_frame(state->python_state, thread.fs_base) == 0)
    state->python_state = python_->thread_state(thread.fs_base);
  const Address frame = python_->current_frame(state->python_state, thread.fs_base);
  const std::uint64_t key = key_of(frame, context, flop);
  Cached& cached = state->cache[key % state->cache.size()];
  if (cached.key == key) return cached;
  Context& line = engine_.contexts.twin(paths_->context_of(frame, *first_routine_), context.zone);
  return cached = {key, &line, flop != 0 ? flop_counter(line, flop) : 0};
}

// The signal handler cannot make a thread's state, so that is done in advance.
void Python::dispatcher_leaving(Thread& thread) {
  if (interpreter_ == nullptr || state_of<ThreadState>(thread) != nullptr) return;
  const Locked locked(engine_.lock);
  state_of<ThreadState>(thread) = &threads_.emplace_back();
}

bool Python::time_recorded(Thread& thread, const Context& context) {
  ThreadState* state = state_of<ThreadState>(thread);
  if (state == nullptr || !thread.times.has_latest_in(context.id) || !is_interpreting(context))
    return false;
  // The stack is read once the thread has stopped, as a read that faults would kill a signal
  // handler.
  if (thread.system_call_at != 0) thread.attention = true;
  state->unplaced = &context;
  return true;
}

void Python::thread_stopped(Thread& thread) {
  ThreadState* state = state_of<ThreadState>(thread);
  const Context* context = state != nullptr ? std::exchange(state->unplaced, nullptr) : nullptr;
  if (context == nullptr) return;
  const Locked locked(engine_.lock);
  const Context& line = *look_up(thread, *context, 0).line;
  thread.times.move_latest(context->id, line.id, line.routine->entry);
}

}  // namespace eaves::engine
