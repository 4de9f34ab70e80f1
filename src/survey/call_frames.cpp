#include "survey/call_frames.hpp"

namespace eaves::survey {
namespace {

using Kind = Rule::Kind;

Cursor record_at(const ByteRange& frames, Address address) {
  Cursor cursor = frames.at(address);
  return cursor.take(cursor.encoded(DW_EH_PE_udata4));
}

Cie cie_at(const ByteRange& frames, Address address) {
  Cie cie{address};
  Cursor record = record_at(frames, address);
  record.take(5);  // its id and version
  Cursor letters = record;
  while (record.byte() != 0) continue;
  cie.code_unit = record.leb128();
  cie.data_unit = record.signed_leb128();
  record.leb128();  // the column of the return address
  cie.has_augmentation = letters.byte() == 'z';
  if (cie.has_augmentation) {
    Cursor data = record.take(record.leb128());
    for (std::uint8_t letter = 0; (letter = letters.byte()) != 0;) {
      if (letter == 'P') data.encoded(data.byte());
      if (letter == 'L') data.byte();
      if (letter == 'R') cie.encoding = data.byte();
      if (letter == 'S') cie.is_signal_frame = true;
    }
  }
  cie.instructions = record;
  return cie;
}

// Runs call frame instructions (DWARF 5, section 6.4.2) until they pass one address.
class Interpreter {
 public:
  Interpreter(const UnwindEntry& entry, Address code)
      : entry_(entry), left_(static_cast<std::int64_t>(code - entry.start)) {}

  std::optional<Rules> run() {
    if (!run(entry_.cie.instructions)) return std::nullopt;
    initial_ = rules_;
    return run(entry_.instructions) ? std::optional(rules_) : std::nullopt;
  }

 private:
  bool run(Cursor instructions) {
    for (in_ = instructions; !in_.at_end() && left_ >= 0;) {
      if (!execute(in_.byte())) return false;
    }
    return true;
  }

  bool execute(std::uint8_t code) {
    constexpr std::uint8_t operand_bits = 0x3f;
    const std::uint8_t operand = code & operand_bits;
    switch (code > operand_bits ? code - operand : code) {
      case DW_CFA_nop: break;
      case DW_CFA_GNU_args_size: in_.leb128(); break;
      case DW_CFA_advance_loc: advance(operand); break;
      case DW_CFA_advance_loc1: advance(in_.byte()); break;
      case DW_CFA_advance_loc2: advance(in_.encoded(DW_EH_PE_udata2)); break;
      case DW_CFA_advance_loc4: advance(in_.encoded(DW_EH_PE_udata4)); break;

      case DW_CFA_offset: rule(operand) = {Kind::at_offset, scaled(in_.leb128())}; break;
      case DW_CFA_offset_extended: set_offset(Kind::at_offset, DW_EH_PE_uleb128); break;
      case DW_CFA_offset_extended_sf: set_offset(Kind::at_offset, DW_EH_PE_sleb128); break;
      case DW_CFA_val_offset: set_offset(Kind::offset, DW_EH_PE_uleb128); break;
      case DW_CFA_val_offset_sf: set_offset(Kind::offset, DW_EH_PE_sleb128); break;
      case DW_CFA_undefined: rule(in_.leb128()) = {Kind::undefined}; break;
      case DW_CFA_same_value: rule(in_.leb128()) = {}; break;
      case DW_CFA_register: set_register(rule(in_.leb128())); break;
      case DW_CFA_expression: set_expression(rule(in_.leb128()), Kind::at_expression); break;
      case DW_CFA_val_expression: set_expression(rule(in_.leb128()), Kind::expression); break;
      case DW_CFA_restore: restore(operand); break;
      case DW_CFA_restore_extended: restore(in_.leb128()); break;

      case DW_CFA_def_cfa_register: set_register(rules_.base); break;
      case DW_CFA_def_cfa: set_register(rules_.base); [[fallthrough]];
      case DW_CFA_def_cfa_offset:
        rules_.base_offset = static_cast<std::int64_t>(in_.leb128());
        break;
      case DW_CFA_def_cfa_sf: set_register(rules_.base); [[fallthrough]];
      case DW_CFA_def_cfa_offset_sf:
        rules_.base_offset = scaled(in_.encoded(DW_EH_PE_sleb128));
        break;
      case DW_CFA_def_cfa_expression: set_expression(rules_.base, Kind::expression); break;

      case DW_CFA_remember_state:
        if (depth_ == remembered_.size()) return false;
        remembered_[depth_++] = rules_;
        break;
      case DW_CFA_restore_state:
        if (depth_ == 0) return false;
        rules_ = remembered_[--depth_];
        break;
      default: return false;
    }
    return true;
  }

  void advance(std::uint64_t units) {
    left_ -= static_cast<std::uint32_t>(units * entry_.cie.code_unit);
  }
  [[nodiscard]] std::int32_t scaled(std::uint64_t units) const {
    return static_cast<std::int32_t>(units * static_cast<std::uint64_t>(entry_.cie.data_unit));
  }
  Rule& rule(std::uint64_t column) {
    return column < register_count ? rules_.registers[column] : of_other_register_;
  }
  void restore(std::uint64_t column) {
    if (column < register_count) rules_.registers[column] = initial_.registers[column];
  }
  void set_offset(Kind kind, std::uint8_t encoding) {
    Rule& changed = rule(in_.leb128());
    changed = {kind, scaled(in_.encoded(encoding))};
  }
  void set_register(Rule& changed) {
    const std::uint64_t column = in_.leb128();
    changed = {column < register_count ? Kind::in_register : Kind::undefined,
               static_cast<std::int32_t>(column)};
  }
  void set_expression(Rule& changed, Kind kind) {
    changed = {kind, static_cast<std::int32_t>(in_.address() - entry_.frames.start)};
    in_.take(in_.leb128());
  }

  const UnwindEntry& entry_;
  std::int64_t left_;  // bytes of code before the address
  Cursor in_;
  Rules rules_;
  Rules initial_;
  std::array<Rules, 2> remembered_;
  std::size_t depth_ = 0;
  Rule of_other_register_;
};

}  // namespace

std::optional<UnwindEntry> unwind_entry_at(const ByteRange& frames, Address address,
                                           const Cie& known) {
  Cursor record = record_at(frames, address);
  const Address here = record.address();
  const std::uint64_t distance = record.encoded(DW_EH_PE_udata4);
  if (distance == 0) return std::nullopt;
  UnwindEntry entry{frames,
                    known.address == here - distance ? known : cie_at(frames, here - distance)};
  entry.start = record.encoded(entry.cie.encoding);
  entry.end = entry.start + record.encoded(entry.cie.encoding & 0x0f);
  if (entry.cie.has_augmentation) record.take(record.leb128());
  entry.instructions = record;
  return entry;
}

std::optional<UnwindEntry> search_unwind_table(const ByteRange& module, Address table,
                                               Address code) {
  Cursor header = module.at(table);
  header.byte();  // its version
  const std::uint8_t pointer_encoding = header.byte();
  const std::uint8_t count_encoding = header.byte();
  if (header.byte() != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) return std::nullopt;
  header.encoded(pointer_encoding);
  const std::uint64_t count = header.encoded(count_encoding);

  struct Row {
    std::int32_t code;
    std::int32_t entry;
  };
  const Bytes bytes = module.from(header.address());
  const std::span rows(reinterpret_cast<const Row*>(bytes.data()),
                       std::min(count, bytes.size() / sizeof(Row)));
  const auto after =
      std::ranges::upper_bound(rows, code, {}, [&](const Row& row) { return table + row.code; });
  if (after == rows.begin()) return std::nullopt;
  const std::optional<UnwindEntry> entry = unwind_entry_at(module, table + after[-1].entry);
  return entry && code < entry->end ? entry : std::nullopt;
}

std::optional<Rules> rules_at(const UnwindEntry& entry, Address code) {
  return Interpreter(entry, code).run();
}

}  // namespace eaves::survey
