#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace regraft::builtin {

/// An order of the numbers below a count, in which a comparison takes constant time and a move
/// takes logarithmic time on average.
class Ordering {
 public:
  /// Begins ascending.
  explicit Ordering(std::size_t count);

  bool precedes(std::size_t a, std::size_t b) const { return items_[a].label < items_[b].label; }
  void move_after(std::size_t item, std::size_t other);
  void move_before(std::size_t item, std::size_t other);

 private:
  struct Item {
    std::uint64_t label = 0;
    std::size_t previous = 0;
    std::size_t next = 0;
  };

  void make_room_after(std::size_t item);

  /// A ring. The last is its head, whose label stays 0.
  std::vector<Item> items_;
};

}  // namespace regraft::builtin
