#include "builtin/structure/ordering.h"

namespace regraft::builtin {
namespace {

constexpr std::uint64_t kLabelLimit = std::uint64_t{1} << 63U;

}  // namespace

Ordering::Ordering(std::size_t count) : items_(count + 1) {
  const std::size_t size = items_.size();
  for (std::size_t i = 0; i < size; ++i) {
    items_[i] = {(i + 1) % size * (kLabelLimit / size), (i + count) % size, (i + 1) % size};
  }
}

void Ordering::move_before(std::size_t item, std::size_t other) {
  if (items_[other].previous != item) move_after(item, items_[other].previous);
}

void Ordering::move_after(std::size_t item, std::size_t other) {
  items_[items_[item].previous].next = items_[item].next;
  items_[items_[item].next].previous = items_[item].previous;
  const std::size_t next = items_[other].next;
  const auto gap = [&] {
    return (next + 1 == items_.size() ? kLabelLimit : items_[next].label) - items_[other].label;
  };
  if (gap() < 2) make_room_after(other);
  items_[item] = {items_[other].label + gap() / 2, other, next};
  items_[other].next = item;
  items_[next].previous = item;
}

// Spreads out the smallest aligned range of labels around the item that is sparse enough. A wider
// range must be sparser, which is what bounds the average cost.
void Ordering::make_room_after(std::size_t item) {
  constexpr double kCapacityGrowth = 1.5;
  const std::size_t head = items_.size() - 1;
  std::size_t first = item;
  std::size_t last = item;
  std::size_t count = 1;
  double capacity = 1;
  for (std::uint64_t width = 4;; width *= 2) {
    const std::uint64_t low = items_[item].label / width * width;
    for (; first != head && items_[items_[first].previous].label >= low; ++count) {
      first = items_[first].previous;
    }
    for (; items_[last].next != head && items_[items_[last].next].label - low < width; ++count) {
      last = items_[last].next;
    }
    capacity *= kCapacityGrowth;
    if (static_cast<double>(count) > capacity && width < kLabelLimit) continue;
    for (std::size_t i = 0; i < count; ++i, first = items_[first].next) {
      items_[first].label = low + i * (width / count);
    }
    return;
  }
}

}  // namespace regraft::builtin
