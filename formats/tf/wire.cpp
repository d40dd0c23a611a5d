#include "formats/tf/wire.h"

#include <fmt/core.h>

#include <protozero/pbf_reader.hpp>

#include "regraft/error.h"

namespace regraft::tf {
namespace {

[[noreturn]] void refuse(const protozero::exception& error) {
  const bool is_short = dynamic_cast<const protozero::end_of_buffer_exception*>(&error) != nullptr;
  throw Error(fmt::format("not valid protobuf data: {}",
                          is_short ? "a field runs past the end of its message" : error.what()));
}

constexpr unsigned kWireTypeBits = 3;
constexpr unsigned kStartGroup = 3;
constexpr unsigned kEndGroup = 4;

unsigned wire_type(std::string_view field) {
  return static_cast<unsigned char>(field.front()) % (1U << kWireTypeBits);
}

/// TensorFlow has no groups and protozero reads none, but an unknown field may be one.
Field take_group(std::string_view& rest) {
  const char* const start = rest.data();
  Field group;
  group.number = static_cast<FieldNumber>(take_varint(rest) >> kWireTypeBits);
  group.wire = Field::Wire::Fixed;  // With no contents, so it is only ever copied whole.
  for (std::size_t depth = 1; depth > 0;) {
    if (rest.empty()) throw protozero::end_of_buffer_exception();
    if (const unsigned type = wire_type(rest); type == kStartGroup || type == kEndGroup) {
      take_varint(rest);
      depth = type == kStartGroup ? depth + 1 : depth - 1;
      continue;
    }
    protozero::pbf_reader reader(rest.data(), rest.size());
    reader.next();
    reader.skip();
    rest.remove_prefix(rest.size() - reader.length());
  }
  if (group.number == 0) throw protozero::invalid_tag_exception();
  group.whole = {start, rest.data()};
  return group;
}

}  // namespace

Fields::Iterator& Fields::Iterator::operator++() {
  field_ = {};
  if (rest_.empty()) return *this;
  try {
    if (wire_type(rest_) == kStartGroup) {
      field_ = take_group(rest_);
      return *this;
    }
    protozero::pbf_reader reader(rest_.data(), rest_.size());
    reader.next();
    field_.number = reader.tag();
    if (reader.wire_type() == protozero::pbf_wire_type::varint) {
      field_.varint = reader.get_uint64();
    } else if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
      const protozero::data_view view = reader.get_view();
      field_.wire = Field::Wire::Delimited;
      field_.bytes = {view.data(), view.size()};
    } else {
      const char* const begin = reader.data().data();
      reader.skip();
      field_.wire = Field::Wire::Fixed;
      field_.bytes = {begin, reader.data().data()};
    }
    field_.whole = rest_.substr(0, rest_.size() - reader.length());
    rest_.remove_prefix(field_.whole.size());
  } catch (const protozero::exception& error) {
    refuse(error);
  }
  return *this;
}

std::string_view bytes_field(std::string_view message, FieldNumber number) {
  std::string_view bytes;
  for (const Field& field : Fields(message)) {
    if (field.is(number)) bytes = field.bytes;
  }
  return bytes;
}

std::uint64_t varint_field(std::string_view message, FieldNumber number) {
  std::uint64_t value = 0;
  for (const Field& field : Fields(message)) {
    if (field.is_varint(number)) value = field.varint;
  }
  return value;
}

std::vector<std::string_view> repeated_field(std::string_view message, FieldNumber number) {
  std::vector<std::string_view> found;
  for (const Field& field : Fields(message)) {
    if (field.is(number)) found.push_back(field.bytes);
  }
  return found;
}

std::uint64_t take_varint(std::string_view& bytes) {
  try {
    const char* next = bytes.data();
    const std::uint64_t value = protozero::decode_varint(&next, bytes.data() + bytes.size());
    bytes.remove_prefix(next - bytes.data());
    return value;
  } catch (const protozero::exception& error) {
    refuse(error);
  }
}

std::vector<std::uint64_t> varints(const Field& field) {
  if (field.wire == Field::Wire::Varint) return {field.varint};
  std::vector<std::uint64_t> values;
  if (field.wire == Field::Wire::Delimited) {
    for (std::string_view rest = field.bytes; !rest.empty();) values.push_back(take_varint(rest));
  }
  return values;
}

void check_message_size(std::size_t size) {
  if (size > INT32_MAX)
    throw Error(fmt::format("{} bytes are past protobuf's limit of 2 GiB", size));
}

MapEntry read_entry(std::string_view entry) {
  MapEntry result;
  for (const Field& field : Fields(entry)) {
    if (field.is(map_entry::kKey)) result.key = field.bytes;
    if (field.is(map_entry::kValue)) result.value = field.bytes;
  }
  return result;
}

}  // namespace regraft::tf
