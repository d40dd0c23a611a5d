#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace regraft {

/// Reserves room, and asks Linux to back it with huge pages. In a large graph, page faults and TLB
/// misses otherwise take a good part of the run. The kernel is free to ignore the advice.
template <class Element>
void reserve_in_huge_pages(std::vector<Element>& vector, std::size_t count) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  if (count <= vector.capacity()) return;
  vector.reserve(count);
  void* start = vector.data();
  std::size_t bytes = vector.capacity() * sizeof(Element);
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr) {
    madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
}

}  // namespace regraft
