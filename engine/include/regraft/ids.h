#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>

namespace regraft {

/// An index into one of a graph's arenas. A default-constructed id means "absent".
template <class Tag>
class Id {
 public:
  constexpr Id() = default;
  constexpr explicit Id(std::size_t index) : index_(static_cast<std::uint32_t>(index)) {}

  constexpr std::uint32_t index() const { return index_; }
  constexpr explicit operator bool() const { return index_ != kAbsent; }
  friend constexpr auto operator<=>(Id, Id) = default;  // NOLINT(modernize-use-nullptr): misfires

 private:
  static constexpr std::uint32_t kAbsent = UINT32_MAX;
  std::uint32_t index_ = kAbsent;
};

using NodeId = Id<struct NodeTag>;
/// One output of a node.
using ValueId = Id<struct ValueTag>;
/// One operand position of a node: a data edge.
using UseId = Id<struct UseTag>;
/// An edge that orders two nodes without passing data.
using ControlId = Id<struct ControlTag>;
/// A scope of nodes: the main graph, a subgraph or a function.
using RegionId = Id<struct RegionTag>;

/// Consecutive ids, such as the outputs of one node.
template <class IdType>
class IdRange {
 public:
  struct Iterator {
    using iterator_category = std::forward_iterator_tag;
    using value_type = IdType;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = IdType;

    std::size_t index = 0;

    IdType operator*() const { return IdType(index); }
    Iterator& operator++() {
      ++index;
      return *this;
    }
    Iterator operator++(int) { return {index++}; }
    friend bool operator==(Iterator, Iterator) = default;
  };

  IdRange(std::size_t first, std::size_t size) : first_(first), size_(size) {}

  Iterator begin() const { return {first_}; }
  Iterator end() const { return {first_ + size_}; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  IdType operator[](std::size_t position) const { return IdType(first_ + position); }

 private:
  std::size_t first_;
  std::size_t size_;
};

}  // namespace regraft

template <class Tag>
struct std::hash<regraft::Id<Tag>> {
  std::size_t operator()(regraft::Id<Tag> id) const noexcept { return id.index(); }
};
