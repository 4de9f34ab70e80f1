// Typed indices, so that an index into one table cannot be used on another.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

namespace eaves {

// An address in the analysed program. It is a number here, never a pointer of ours.
using Address = std::uint64_t;

// An index into a Table<T>. A default Id names nothing and converts to false.
template <typename T>
struct Id {
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t index = none;

  explicit constexpr operator bool() const { return index != none; }
  constexpr auto operator<=>(const Id&) const = default;
};

// A vector of values, one for each Id<Key>.
template <typename T, typename Key = T>
class Table : public std::vector<T> {
 public:
  using std::vector<T>::vector;

  T& operator[](Id<Key> id) { return this->data()[id.index]; }
  const T& operator[](Id<Key> id) const { return this->data()[id.index]; }

  Id<Key> add(T value) {
    this->push_back(std::move(value));
    return {static_cast<std::uint32_t>(this->size() - 1)};
  }

  class IdIterator {
   public:
    explicit IdIterator(std::size_t index) : id_{static_cast<std::uint32_t>(index)} {}
    Id<Key> operator*() const { return id_; }
    void operator++() { ++id_.index; }
    bool operator==(const IdIterator&) const = default;

   private:
    Id<Key> id_;
  };

  struct Ids {
    std::size_t size;
    [[nodiscard]] IdIterator begin() const { return IdIterator(0); }
    [[nodiscard]] IdIterator end() const { return IdIterator(size); }
  };

  // Every id in use, in order.
  [[nodiscard]] Ids ids() const { return {this->size()}; }
};

}  // namespace eaves

template <typename T>
struct std::hash<eaves::Id<T>> {
  std::size_t operator()(eaves::Id<T> id) const noexcept { return id.index; }
};
