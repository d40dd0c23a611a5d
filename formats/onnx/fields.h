// Reads protobuf messages in place. Malformed bytes throw `Error`.
#pragma once

#include <bit>
#include <cstdint>
#include <iterator>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

namespace regraft::onnx {

/// One field of a message.
class Field {
 public:
  /// The first field in `bytes`.
  explicit Field(std::string_view bytes) {
    if (!bytes.empty() && !read_short(bytes)) read(bytes);
  }

  std::uint32_t tag() const { return tag_; }
  /// With its key and length, for copying.
  std::string_view whole() const { return whole_; }

  /// A string or a message.
  std::string_view bytes() const {
    expect(Wire::length_delimited);
    return payload_;
  }
  std::int64_t integer() const {
    expect(Wire::varint);
    return static_cast<std::int64_t>(number_);
  }
  float real() const {
    expect(Wire::fixed32);
    return std::bit_cast<float>(static_cast<std::uint32_t>(number_));
  }
  /// Appends one element of a repeated field, or all of a packed one.
  void append_integers(std::vector<std::int64_t>& integers) const;
  /// The little-endian bytes of one fixed-width element, or of all of a packed field.
  std::string_view fixed_elements(std::size_t width) const;

 private:
  using Wire = protozero::pbf_wire_type;

  /// Nearly every field is a string, a message or an integer whose key and whose length or value
  /// take a byte each. Reading those inline saves a tenth of the time on a large graph.
  bool read_short(std::string_view bytes) {
    constexpr unsigned kWireBits = 3;
    if (bytes.size() < 2) return false;
    const auto key = static_cast<signed char>(bytes[0]);
    const auto number = static_cast<signed char>(bytes[1]);
    if (key < (1 << kWireBits) || number < 0) return false;
    const auto wire = static_cast<Wire>(key % (1 << kWireBits));
    const std::size_t length = wire == Wire::varint ? 0 : static_cast<unsigned char>(number);
    if ((wire != Wire::varint && wire != Wire::length_delimited) || bytes.size() < 2 + length) {
      return false;
    }
    tag_ = static_cast<unsigned char>(key) >> kWireBits;
    wire_ = wire;
    number_ = static_cast<unsigned char>(number);
    payload_ = {bytes.data() + 2, length};
    whole_ = {bytes.data(), 2 + length};
    return true;
  }
  void read(std::string_view bytes);

  void expect(Wire wire) const {
    if (wire_ != wire) refuse_wire_type();
  }
  [[noreturn]] void refuse_wire_type() const;

  std::uint32_t tag_ = 0;
  Wire wire_ = Wire::unknown;
  std::uint64_t number_ = 0;
  std::string_view payload_;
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
      rest_.remove_prefix(field_.whole().size());
      field_ = Field(rest_);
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
std::string_view find_bytes(std::string_view message, std::uint32_t tag);

}  // namespace regraft::onnx
