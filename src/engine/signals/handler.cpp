#include "engine/signals/handler.hpp"

#include <algorithm>
#include <cstring>

#include "engine/core/safe_copy.hpp"
#include "engine/engine.hpp"
#include "engine/signals/actions.hpp"

namespace eaves::engine {
namespace {

bool is_fault(int signal, const siginfo_t& info) {
  constexpr SignalSet faults = signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGILL) |
                               signal_bit(SIGFPE) | signal_bit(SIGTRAP);
  return (faults & signal_bit(signal)) != 0 && info.si_code > 0 &&
         !(signal == SIGBUS && info.si_code == BUS_MCEERR_AO);
}

class Interruption {
 public:
  Interruption(Thread& thread, ucontext_t& context)
      : thread_(thread),
        engine_(*thread.engine),
        context_(context),
        site_(engine_.cache.site_at(pc())) {}

  void handle(int signal, const siginfo_t& info) {
    if (signal == engine_signal && thread_.times.is_tick(info))
      return thread_.times.tick([&] { tick(); });
    if (signal == engine_signal && engine_.threads.is_halt(info)) return bring_to_dispatcher();
    if (signal == SIGTRAP && info.si_code == TRAP_TRACE && thread_.signals.stepping)
      return bring_to_dispatcher();
    if (is_fault(signal, info)) return fault(signal, info);

    SignalState& signals = thread_.signals;
    if (is_reserved(signal) &&
        (signals.caught || (signals.current_mask() & signal_bit(signal)) != 0)) {
      signals.held[std::ranges::find(reserved_signals, signal) - reserved_signals.begin()] = info;
      return;
    }
    catch_signal(info, false);
    bring_to_dispatcher();
  }

 private:
  std::uint64_t& saved(int slot) { return saved_word(context_.uc_mcontext, slot); }
  std::uint64_t& pc() { return saved(REG_RIP); }
  std::uint64_t& reg(Register which) { return saved(context_slot[which]); }

  [[nodiscard]] Address instruction_at(const Site& site, Address code) const {
    return site.instruction +
           (site.kind == Site::Kind::copy ? code - engine_.cache.start_of(site) : 0);
  }
  bool can_stop() {
    return site_->kind == Site::Kind::copy ||
           (site_->kind == Site::Kind::rewritten && pc() == engine_.cache.start_of(*site_));
  }
  [[nodiscard]] std::span<const BorrowedRegister> borrowed() const {
    if (site_->borrowed == 0) return {};
    return site_->fragment->borrowed[site_->borrowed];
  }
  void store_register_counters() {
    for (const BorrowedRegister& borrowing : borrowed())
      if (borrowing.counter != 0)
        thread_.counter(borrowing.counter) = static_cast<std::int64_t>(
            reg(borrowing.reg) + (borrowing.induction ? reg(*borrowing.induction) : 0));
  }

  // A timer that expires while the kernel handles a page fault has its signal delivered on the way
  // back to the faulting instruction. The processor sets the resume flag in the state that it saves
  // for a fault, and not in that for an interrupt, except within a repeated string instruction.
  bool has_faulted() {
    return (saved(REG_EFL) & resume_flag) != 0 && !site_->overhead && thread_.times.has_faulted();
  }

  void tick() {
    Client::Tick tick;
    if (site_ != nullptr) {
      const Context* own = site_->fragment->context;
      tick = {own != nullptr ? own : thread_.context, instruction_at(*site_, pc()), has_faulted()};
    }
    engine_.clients.notify(&Client::tick, thread_, tick);
    if (tick.is_sample && tick.is_fault)
      thread_.times.sample_fault(tick.context->id, tick.instruction);
    else if (tick.is_sample)
      sample();
    if (const Context* sampled = context_sampled(tick); tick.is_sample && sampled != nullptr)
      tick.wants_thread |= engine_.clients.ask(&Client::time_recorded, thread_, *sampled);
    // sample() may have sent the thread to the dispatcher already.
    if (tick.wants_thread && engine_.cache.site_at(pc()) != nullptr) bring_to_dispatcher();
  }

  [[nodiscard]] const Context* context_sampled(const Client::Tick& tick) const {
    if (site_ != nullptr) return tick.context;
    return thread_.system_call_at != 0 ? thread_.context : nullptr;
  }

  void sample() {
    if (site_ == nullptr) {
      if (const Address call = thread_.system_call_at)
        return thread_.times.sample_call(thread_.context->id, call);
      return thread_.times.sample_own();
    }
    if (can_stop() || (site_->kind == Site::Kind::probe && !site_->overhead))
      store_register_counters();

    // An interrupt is taken after a slow instruction has finished, so the previous one is blamed.
    const bool after_jump = site_->follows_jump && pc() == engine_.cache.start_of(*site_);
    const Address code = after_jump ? pc() : pc() - 1;
    const Site& blamed = *engine_.cache.site_at(code);
    const Context* context = blamed.fragment->context;
    const Address instruction = instruction_at(blamed, code);
    if (!blamed.overhead || after_jump)
      thread_.times.sample((context != nullptr ? context : thread_.context)->id, instruction);
    else if (context != nullptr)
      thread_.times.sample(context->id, instruction,
                           blamed.looks_up ? &ProbeTime::lookup_ns : &ProbeTime::probe_ns);
    else
      thread_.times.sample_own();

    // Another thread has rewritten the code that this one is looping in.
    if (site_->fragment->routine->retired) bring_to_dispatcher();
  }

  void catch_signal(const siginfo_t& info, bool is_fault) {
    thread_.signals.caught =
        CaughtSignal{info, is_fault, saved(REG_TRAPNO), saved(REG_ERR), saved(REG_CR2)};
    const SignalSet all_others = ~reserved_set;
    std::memcpy(&context_.uc_sigmask, &all_others, sizeof all_others);
  }

  void fault(int signal, const siginfo_t& info) {
    if (engine_.threads.handle_own_fault(thread_, signal, word(info.si_addr))) return;
    if (signal == SIGSEGV && info.si_code == SEGV_ACCERR &&
        engine_.write_protection.note_write(word(info.si_addr)))
      return write_to_protected_code(word(info.si_addr));
    if (const Address next = site_ == nullptr ? resumption_after_fault(pc()) : 0) {
      pc() = next;
      return;
    }
    // The engine itself has faulted. The fault will recur, and end the process.
    if (site_ == nullptr) return restore_default_action(signal);

    // If another signal has been caught, that goes first, and the instruction faults again later.
    if (!thread_.signals.caught) {
      siginfo_t own = info;
      if (word(own.si_addr) == pc()) own.si_addr = pointer_to(instruction_at(*site_, pc()));
      catch_signal(own, true);
    }
    // A trap is raised after its instruction has run.
    if (signal == SIGTRAP) return bring_to_dispatcher();
    stop_before_fault();
  }

  void write_to_protected_code(Address address) {
    if (site_ != nullptr) return stop_before_fault();
    engine_.write_protection.allow_write(address);
    thread_.attention = true;
  }

  void stop_before_fault() {
    if (site_->kind == Site::Kind::rewritten && pc() != engine_.cache.start_of(*site_))
      for (const Register spilled : all_registers)
        if ((site_->spilled & only(spilled)) != 0) reg(spilled) = thread_.spilled[spilled];
    stop_here();
  }

  void step(bool on) {
    if (on) saved(REG_EFL) |= trap_flag;
    if (!on && (thread_.signals.stepping || site_ != nullptr)) saved(REG_EFL) &= ~trap_flag;
    thread_.signals.stepping = on;
  }

  void bring_to_dispatcher() {
    if (site_ != nullptr) return can_stop() ? stop_here() : step(true);
    step(false);
    thread_.attention = true;
    const Stubs& stubs = engine_.stubs();
    if (stubs.epilogue.holds(pc())) pc() = stubs.epilogue.begin;
    for (const Range epilogue : engine_.cache.fast_dispatch().epilogues)
      if (epilogue.holds(pc())) pc() = epilogue.begin;
    if (stubs.before_system_call.holds(pc())) pc() = stubs.abandon_system_call;
  }

  // Redirects the thread to the context switch, as if its code had an exit at this instruction.
  void stop_here() {
    step(false);
    store_register_counters();
    for (const BorrowedRegister& borrowing : borrowed())
      reg(borrowing.reg) = thread_.borrowed_values[borrowing.reg];
    if (site_->fragment->context != nullptr) thread_.context = site_->fragment->context;
    thread_.target = instruction_at(*site_, pc());
    thread_.stop_site = site_;
    thread_.stop_code = pc();
    thread_.exit = CodeCache::stop_exit;
    pc() = engine_.stubs().enter;
  }

  Thread& thread_;
  Engine& engine_;
  ucontext_t& context_;
  const Site* site_;
};

}  // namespace

void handle_signal(int signal, siginfo_t* info, void* context) {
  Interruption(this_thread(), *static_cast<ucontext_t*>(context)).handle(signal, *info);
}

}  // namespace eaves::engine
