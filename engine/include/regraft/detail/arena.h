// The records behind `Graph`. They are here only so that its accessors can be inlined; nothing in
// `regraft::detail` is public.
#pragma once

#include <cstdint>
#include <iterator>
#include <string_view>
#include <vector>

#include "regraft/ids.h"
#include "regraft/symbol.h"
#include "regraft/type.h"

namespace regraft::detail {

/// A `string_view` in 12 bytes with no padding around it.
class [[gnu::packed, gnu::aligned(4)]] Text {
 public:
  Text() = default;
  explicit Text(std::string_view text)
      : data_(text.data()), size_(static_cast<std::uint32_t>(text.size())) {}
  std::string_view view() const { return {data_, size_}; }

 private:
  const char* data_ = nullptr;
  std::uint32_t size_ = 0;
};

/// Membership of a circular, doubly linked list that is threaded through an arena.
template <class IdType>
struct Links {
  IdType previous;
  IdType next;
};

template <class Record, class IdType>
class Ring {
 public:
  using Member = Links<IdType> Record::*;

  struct Iterator {
    using iterator_category = std::forward_iterator_tag;
    using value_type = IdType;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = IdType;

    const std::vector<Record>* records = nullptr;
    Member links = nullptr;
    IdType first;
    IdType current;

    IdType operator*() const { return current; }
    Iterator& operator++() {
      const IdType next = ((*records)[current.index()].*links).next;
      current = next == first ? IdType() : next;
      return *this;
    }
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    friend bool operator==(const Iterator& a, const Iterator& b) { return a.current == b.current; }
  };

  Ring(const std::vector<Record>& records, Member links, IdType first)
      : begin_{&records, links, first, first} {}

  Iterator begin() const { return begin_; }
  Iterator end() const { return {}; }
  bool empty() const { return !begin_.first; }
  /// Whether there is exactly one element.
  bool single() const { return !empty() && std::next(begin_) == end(); }
  IdType front() const { return begin_.first; }
  /// A copy, for walking the list while it changes.
  std::vector<IdType> to_vector() const { return {begin(), end()}; }

 private:
  Iterator begin_;
};

template <class Record, class IdType>
Ring<Record, IdType> ring(const std::vector<Record>& records, Links<IdType> Record::*links,
                          IdType first) {
  return {records, links, first};
}

using NodeFlags = std::uint16_t;
inline constexpr NodeFlags kLive = 1U << 0U;
inline constexpr NodeFlags kHidden = 1U << 1U;
inline constexpr NodeFlags kParameter = 1U << 2U;
inline constexpr NodeFlags kResult = 1U << 3U;
inline constexpr NodeFlags kHasCalls = 1U << 4U;
inline constexpr NodeFlags kNew = 1U << 5U;
inline constexpr NodeFlags kRewired = 1U << 6U;
inline constexpr NodeFlags kEdited = 1U << 7U;

struct NodeRecord {
  Symbol op;
  NodeFlags flags = 0;
  std::uint32_t first_operand = 0;
  std::uint32_t operand_count = 0;
  std::uint32_t first_output = 0;
  std::uint32_t output_count = 0;
  /// Increases along the region's list, with gaps for insertions.
  std::uint64_t position = 0;
  Links<NodeId> siblings;
  RegionId region;
  ControlId first_control_input;
  ControlId first_control_use;
  mutable Id<struct AttributesTag> attributes;
  Symbol device;
  NodeId origin;
  Text name;
  Text source;
};

enum class TypeState : std::uint8_t { Pending, Inferred, Declared };

struct ValueRecord {
  NodeId producer;
  UseId first_use;
  mutable Type type;
  mutable TypeState type_state = TypeState::Pending;
  Text name;
};

struct UseRecord {
  ValueId value;
  NodeId user;
  Links<UseId> siblings;
};

struct ControlRecord {
  NodeId source;
  NodeId target;
  Links<ControlId> at_source;
  Links<ControlId> at_target;
};

struct RegionRecord {
  std::string_view name;
  NodeId first_node;
  NodeId result;
  NodeId owner;
  RegionId origin;
  std::vector<NodeId> parameters;
  bool live = true;
  bool changed = false;
  bool implicit_outputs = false;
};

}  // namespace regraft::detail
