#include "experiment/runnable.hpp"

#include <sys/mman.h>
#include <xmmintrin.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <numeric>

#include "base/error.hpp"
#include "machine/kernel.hpp"

namespace eaves::experiment {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t most_steps = 1 << 15;
// Data that are only read share this much memory, so that a long copy still fits L1.
constexpr std::size_t shared_bytes = 12 << 10;
constexpr std::size_t data_bytes = 1 << 20;
// About 1.2 as a double and as either float, so that no divider takes a short cut.
constexpr std::uint64_t real_number = 0x3ff3'3333'3f99'999a;

sigjmp_buf after_fault;

Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

}  // namespace

// What a step did in the logging version of the code.
struct Logged {
  std::int64_t registers;        // their sum in its address
  std::array<bool, 2> outcomes;  // whether its branch has fallen through, and has been taken
};

struct Arena::Layout {
  alignas(cache_line) std::array<std::uint64_t, 8> zeros;
  std::array<std::uint64_t, 8> reals;
  std::uint64_t divisor;
  std::uint64_t passes;
  std::uint64_t saved_rsp;
  std::uint64_t saved_rax;
  std::array<Logged, most_steps> log;
  alignas(4096) std::array<std::byte, data_bytes> written;
  std::array<std::byte, 2048> stagger;  // keeps loads and stores apart in their low address bits
  std::array<std::byte, data_bytes> read;
};

namespace {

// Moves each run of neighbouring nominal addresses into the arena, to the same offset in a line.
std::vector<Address> placed(const Copy& copy, const Arena& arena) {
  std::vector<Address> places(copy.size());
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < copy.size(); ++i) {
    if (copy[i].has_address()) order.push_back(i);
    places[i] = copy[i].constant == Step::Constant::divisor ? address_of(&arena->divisor)
                                                            : address_of(&arena->zeros);
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return copy[i].address; });
  std::array<std::size_t, 2> used{};  // of the memory that is read, and of that which is written
  for (auto first = order.begin(); first != order.end();) {
    const auto last = std::adjacent_find(first, order.end(), [&](std::size_t a, std::size_t b) {
      return copy[b].address - copy[a].address > 2 * cache_line;
    });
    const std::span run(first, last == order.end() ? last : last + 1);
    const auto operation = [&](std::size_t i) { return copy[i].operation; };
    const auto aligned = std::ranges::find_if(run, &Operation::needs_alignment, operation);
    const Address shift =
        aligned == run.end() ? 0 : copy[*aligned].address % operation(*aligned)->memory_bytes;
    const Address start = (copy[run.front()].address - shift) / cache_line * cache_line + shift;
    const bool is_written = std::ranges::any_of(run, &Operation::stores, operation);
    std::size_t& offset = used[is_written ? 1 : 0];
    const Address base = address_of(is_written ? &arena->written : &arena->read);
    std::size_t end = offset;
    for (const std::size_t i : run) {
      const std::uint32_t bytes = operation(i)->memory_bytes;
      std::size_t at = offset + (copy[i].address - start);
      if (operation(i)->needs_alignment) at -= at % bytes;
      end = std::max(end, at + bytes);
      places[i] = base + (is_written ? at : at % shared_bytes);
    }
    offset = (end + cache_line - 1) / cache_line * cache_line;
    if (used[1] > data_bytes) fail("a copy stores too much");
    first += std::ssize(run);
  }
  return places;
}

}  // namespace

// Emits void(), which runs `arena->passes` passes.
class Runnable::Generator : public Xbyak::CodeGenerator {
 public:
  // What a step does in every pass, as far as that is the same.
  struct Steady {
    std::optional<std::int64_t> registers;
    std::optional<bool> is_taken;
  };

  // Without `steady`, this is the version that logs.
  Generator(const Copy& copy, const std::vector<Address>& places, const Arena& arena,
            const std::vector<Steady>* steady)
      : CodeGenerator(4096 + copy.size() * 96), arena_(arena) {
    enter(copy);
    align(cache_line);
    const Xbyak::Label pass = L();
    reset_integers(copy);
    for (std::size_t i = 0; i < copy.size(); ++i) {
      if (steady) {
        emit(copy[i], places[i], (*steady)[i]);
      } else {
        emit_logging(copy[i], places[i], arena->log[i]);
      }
    }
    dec(at(arena->passes));
    jnz(pass, T_NEAR);
    leave_copy();
  }

 private:
  static constexpr std::array preserved{3, 5, 12, 13, 14, 15};
  static constexpr std::uint8_t short_branch = 0x70;

  template <typename T>
  static Xbyak::Address at(const T& variable) {
    return Xbyak::AddressFrame(sizeof(T) <= 8 ? 8 * sizeof(T)
                                              : 0)[Xbyak::RegExp(address_of(&variable))];
  }

  void enter(const Copy& copy) {
    for (const int number : preserved) push(Xbyak::Reg64(number));
    mov(at(arena_->saved_rsp), rsp);
    isa::Width widest = isa::Width::scalar;
    for (const Step& step : copy) widest = std::max(widest, step.operation->kind.width);
    if (isa_.avx) vzeroupper();
    for (int number = 0; number < (isa_.avx512 ? 32 : 16); ++number) {
      if (widest >= isa::Width::v512) {
        vmovaps(Xbyak::Zmm(number), at(arena_->reals));
      } else if (widest == isa::Width::v256 || number > 15) {
        vmovaps(Xbyak::Ymm(number), at(arena_->reals));
      } else {
        movaps(Xbyak::Xmm(number), at(arena_->reals));
      }
    }
    for (int number = 0; isa_.avx512 && number < 8; ++number) kxnorw(Xbyak::Opmask(number), k0, k0);
    for (int number = 0; number < general_registers; ++number) mov(Xbyak::Reg32(number), 0);
  }

  void leave_copy() {
    mov(rsp, at(arena_->saved_rsp));
    for (auto number = preserved.rbegin(); number != preserved.rend(); ++number)
      pop(Xbyak::Reg64(*number));
    if (isa_.avx) vzeroupper();
    ret();
  }

  // Unlike a move, `and` waits for the old value, and so keeps a chain whole.
  void reset_integers(const Copy& copy) {
    Registers written;
    Registers live;
    for (const Step& step : copy) {
      live |= (step.operation->reads | step.operation->address_reads) & ~written;
      written |= step.operation->writes;
    }
    for (int number = 0; number < general_registers; ++number) {
      if (live[number] && written[number]) and_(Xbyak::Reg32(number), 0);
    }
  }

  void emit_bytes(const Encoding& encoding) { db(encoding.bytes.data(), encoding.bytes.size()); }

  void emit_displaced(const Encoding& encoding, std::int64_t displacement) {
    const std::size_t start = getSize();
    emit_bytes(encoding);
    rewrite(start + encoding.displacement_at, displacement, sizeof(std::int32_t));
  }

  static std::uint8_t condition_of(const Operation& branch) {
    return branch.instruction.info.opcode & 0xf;
  }

  void emit_logging(const Step& step, Address place, const Logged& log) {
    const Operation& operation = *step.operation;
    if (operation.is_branch()) {
      for (const int outcome : {0, 1}) {
        db(short_branch | (condition_of(operation) ^ outcome));
        db(0);
        const std::size_t start = getSize();
        mov(at(log.outcomes[outcome]), 1);
        rewrite(start - 1, getSize() - start, 1);
      }
    } else if (operation.memory >= 0) {
      mov(at(arena_->saved_rax), rax);
      emit_bytes(operation.address);
      mov(at(log.registers), rax);
      mov(rax, at(arena_->saved_rax));
      emit_displaced(operation.absolute, static_cast<std::int64_t>(place));
    } else {
      emit_bytes(operation.plain);
    }
  }

  // A jump leads to the next line of code, since predictors hold only a few branches for each.
  void emit_jump(std::uint8_t opcode) {
    db(opcode);
    const std::size_t padding = -(getSize() + 1) % cache_line;
    db(static_cast<int>(padding));
    nop(padding);
  }

  void emit(const Step& step, Address place, const Steady& steady) {
    const Operation& operation = *step.operation;
    if (operation.is_branch() && steady.is_taken) {
      const std::uint8_t opcode =
          short_branch | (condition_of(operation) ^ (*steady.is_taken == step.jumps ? 0 : 1));
      if (step.jumps) return emit_jump(opcode);
      db(opcode);
      db(0);
    } else if (operation.instruction.flow() != x86::Flow::next) {
      constexpr std::uint8_t short_jump = 0xeb;
      step.jumps ? emit_jump(short_jump) : nop();
    } else if (operation.memory < 0) {
      emit_bytes(operation.plain);
    } else {
      const auto displacement = static_cast<std::int64_t>(place - steady.registers.value_or(0));
      const bool reaches = steady.registers && std::in_range<std::int32_t>(displacement);
      emit_displaced(reaches ? operation.plain : operation.absolute,
                     reaches ? displacement : static_cast<std::int64_t>(place));
    }
  }

  const Arena& arena_;
  machine::Isa isa_ = machine::Isa::host();
};

Arena::Arena() {
  void* memory = mmap(nullptr, sizeof(Layout), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
  if (memory == MAP_FAILED) fail_with_errno("cannot map memory for experiments");
  layout_ = static_cast<Layout*>(memory);
  layout_->reals.fill(real_number);
  layout_->divisor = 1009;
}

Arena::~Arena() { munmap(layout_, sizeof(Layout)); }

void catch_faults() {
  static std::array<std::byte, 1 << 16> stack;
  const stack_t alternate{.ss_sp = stack.data(), .ss_size = stack.size()};
  sigaltstack(&alternate, nullptr);
  struct sigaction action {};
  action.sa_handler = [](int) { siglongjmp(after_fault, 1); };
  action.sa_flags = SA_ONSTACK | SA_NODEFER;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP})
    sigaction(signal, &action, nullptr);
}

Runnable::Runnable(const Copy& copy, const Arena& arena) : arena_(arena) {
  if (copy.size() > most_steps) fail("a copy is too long");
  const std::vector<Address> places = placed(copy, arena);
  for (std::size_t i = 0; i < copy.size(); ++i) {
    const Operation& operation = *copy[i].operation;
    if (copy[i].has_address() && operation.loads)
      fills_.push_back({places[i], operation.memory_bytes, !operation.uses_vectors()});
  }
  std::ranges::stable_sort(fills_, {}, &Fill::is_integer);

  const Generator logging(copy, places, arena, nullptr);
  std::vector<Generator::Steady> steady(copy.size());
  std::fill_n(arena->log.begin(), copy.size(), Logged{});
  for (const std::uint64_t passes : {1, 2, 11}) {
    run(logging, passes);
    for (std::size_t i = 0; i < copy.size(); ++i) {
      const auto& [registers, outcomes] = arena->log[i];
      if (passes == 1) steady[i].registers = registers;
      if (steady[i].registers != registers) steady[i].registers.reset();
      steady[i].is_taken = outcomes[0] != outcomes[1] ? std::optional(outcomes[1]) : std::nullopt;
    }
  }
  code_ = std::make_unique<Generator>(copy, places, arena, &steady);
  try {
    // An address that comes from floating-point values may stay the same until those overflow.
    constexpr std::uint64_t trial_steps = 100'000;
    run(*code_, trial_steps / copy.size());
  } catch (const Error&) {
    for (Generator::Steady& step : steady) step.registers.reset();
    code_ = std::make_unique<Generator>(copy, places, arena, &steady);
  }
}

Runnable::Runnable(Runnable&&) noexcept = default;
Runnable::~Runnable() = default;

void Runnable::run(const Generator& code, std::uint64_t passes) const {
  for (const auto& [address, bytes, is_integer] : fills_) {
    const auto* values =
        reinterpret_cast<const char*>(is_integer ? &arena_->zeros : &arena_->reals);
    const std::size_t phase = bytes < sizeof real_number ? address % sizeof real_number : 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    std::memcpy(reinterpret_cast<void*>(address), values + phase,
                std::min<std::size_t>(bytes, cache_line));
  }
  arena_->passes = passes;
  // Subnormal numbers would be slow, and the copy's values are not the program's.
  constexpr unsigned flush_subnormals = 0x8040;
  _mm_setcsr(_mm_getcsr() | flush_subnormals);
  if (sigsetjmp(after_fault, 0) != 0) fail("a copy has faulted");
  code.getCode<void (*)()>()();
}

double Runnable::time(std::uint64_t passes) const {
  using Clock = std::chrono::steady_clock;
  run(*code_, passes / 2 + 1);
  arena_->passes = passes;
  if (sigsetjmp(after_fault, 0) != 0) fail("a copy has faulted");
  const Clock::time_point start = Clock::now();
  code_->getCode<void (*)()>()();
  const std::chrono::duration<double, std::nano> time = Clock::now() - start;
  return time.count() / static_cast<double>(passes);
}

}  // namespace eaves::experiment
