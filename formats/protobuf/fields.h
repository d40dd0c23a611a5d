// Reads protobuf messages in place. Malformed bytes throw `Error`.
#pragma once

#include <bit>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <vector>

#include "engine/support/prefetch.h"

namespace regraft::protobuf {

using Tag = std::uint32_t;

/// The low bits of a field's key, which say how its contents are laid out.
enum class Wire : std::uint8_t { Varint, Fixed64, Delimited, StartGroup, EndGroup, Fixed32 };
inline constexpr unsigned kWireBits = 3;

/// One field of a message.
class Field {
 public:
  /// No field: its tag is 0.
  Field() = default;
  /// The first field in `bytes`.
  explicit Field(std::string_view bytes) { read(bytes); }

  Tag tag() const { return tag_; }
  Wire wire() const { return wire_; }
  /// Whether this is the string or message of that tag. For protobuf, a field of another wire type
  /// than the schema's is an unknown one.
  bool is(Tag tag) const { return tag_ == tag && wire_ == Wire::Delimited; }
  /// With its key and length, for copying.
  std::string_view whole() const { return whole_; }
  /// Without them. Empty for a varint and for a group.
  std::string_view contents() const { return contents_; }

  /// A string or a message.
  std::string_view bytes() const {
    expect(Wire::Delimited);
    return contents_;
  }
  std::int64_t integer() const {
    expect(Wire::Varint);
    return static_cast<std::int64_t>(number_);
  }
  float real() const {
    expect(Wire::Fixed32);
    return std::bit_cast<float>(static_cast<std::uint32_t>(number_));
  }
  /// Appends one element of a repeated field, or all of a packed one.
  void append_integers(std::vector<std::int64_t>& integers) const;
  /// The little-endian bytes of one fixed-width element, or of all of a packed field.
  std::string_view fixed_elements(std::size_t width) const;

 private:
  friend class Fields;

  /// In place: copying a field just after writing it stalls the processor, which doubles the time
  /// of a walk.
  void read(std::string_view bytes) {
    if (!bytes.empty() && !read_short(bytes)) read_long(bytes);
  }
  /// Nearly every field is a string, a message or an integer whose key and whose length or value
  /// take a byte each. Reading those inline saves a tenth of the time on a large graph.
  bool read_short(std::string_view bytes) {
    if (bytes.size() < 2) return false;
    const auto key = static_cast<signed char>(bytes[0]);
    const auto number = static_cast<signed char>(bytes[1]);
    if (key < (1 << kWireBits) || number < 0) return false;
    const auto wire = static_cast<Wire>(key % (1 << kWireBits));
    const std::size_t length = wire == Wire::Varint ? 0 : static_cast<unsigned char>(number);
    if ((wire != Wire::Varint && wire != Wire::Delimited) || bytes.size() < 2 + length) {
      return false;
    }
    tag_ = static_cast<unsigned char>(key) >> kWireBits;
    wire_ = wire;
    number_ = static_cast<unsigned char>(number);
    contents_ = {bytes.data() + 2, length};
    whole_ = {bytes.data(), 2 + length};
    return true;
  }
  void read_long(std::string_view bytes);
  void read_plain(std::string_view bytes);
  void read_group(std::string_view bytes);

  void expect(Wire wire) const {
    if (wire_ != wire) refuse_wire_type();
  }
  [[noreturn]] void refuse_wire_type() const;

  Tag tag_ = 0;
  Wire wire_ = Wire::Delimited;
  std::uint64_t number_ = 0;
  std::string_view contents_;
  std::string_view whole_;
};

/// A message's fields, in order.
class Fields {
 public:
  class Iterator {
   public:
    explicit Iterator(std::string_view message) : rest_(message), field_(message) {}

    const Field& operator*() const { return field_; }
    void operator++() {
      constexpr std::size_t kLookAhead = 2048;
      rest_.remove_prefix(field_.whole().size());
      if (rest_.size() > kLookAhead) prefetch(rest_.data() + kLookAhead);
      field_.read(rest_);
    }
    bool operator==(std::default_sentinel_t) const { return rest_.empty(); }

   private:
    std::string_view rest_;
    Field field_;
  };

  explicit Fields(std::string_view message) : message_(message) {}

  Iterator begin() const { return Iterator(message_); }
  static std::default_sentinel_t end() { return {}; }

 private:
  std::string_view message_;
};

/// The last string or message with this tag; empty if there is none.
std::string_view find_bytes(std::string_view message, Tag tag);
/// Every string or message with this tag.
std::vector<std::string_view> find_all_bytes(std::string_view message, Tag tag);
/// The last varint with this tag; 0 if there is none.
std::int64_t find_integer(std::string_view message, Tag tag);
/// Removes a varint from the front of `bytes`.
std::uint64_t take_varint(std::string_view& bytes);

/// An entry of a map whose keys are strings and whose values are strings or messages.
struct MapEntry {
  static constexpr Tag kKey = 1;
  static constexpr Tag kValue = 2;

  explicit MapEntry(std::string_view entry);

  std::string_view key;
  std::string_view value;
};

}  // namespace regraft::protobuf
