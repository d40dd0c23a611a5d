#include "formats/protobuf/fields.h"

#include <fmt/core.h>

#include <protozero/pbf_reader.hpp>

#include "regraft/error.h"

namespace regraft::protobuf {
namespace {

[[noreturn]] void refuse_cut_off() {
  throw Error("the file is cut off, or is in another format: a protobuf field runs past its end");
}

[[noreturn]] void refuse_malformed(std::string_view fault) {
  throw Error(fmt::format("the file is damaged, or is in another format: {}", fault));
}

[[noreturn]] void refuse_stray_bytes() {
  refuse_malformed("it holds bytes that are no protobuf field");
}

template <class Read>
auto checked(const Read& read) {
  try {
    return read();
  } catch (const protozero::end_of_buffer_exception&) {
    refuse_cut_off();
  } catch (const protozero::exception&) {
    refuse_stray_bytes();
  }
}

Wire first_wire(std::string_view bytes) {
  return static_cast<Wire>(static_cast<unsigned char>(bytes.front()) % (1U << kWireBits));
}

}  // namespace

void Field::read_long(std::string_view bytes) {
  contents_ = {};
  if (first_wire(bytes) == Wire::StartGroup) return read_group(bytes);
  read_plain(bytes);
}

void Field::read_plain(std::string_view bytes) {
  checked([&] {
    protozero::pbf_reader reader(bytes.data(), bytes.size());
    reader.next();
    tag_ = reader.tag();
    wire_ = first_wire(bytes);
    const char* start = reader.data().data();
    switch (wire_) {
      case Wire::Varint: number_ = reader.get_uint64(); break;
      case Wire::Fixed32: number_ = reader.get_fixed32(); break;
      case Wire::Fixed64: number_ = reader.get_fixed64(); break;
      default: start = reader.get_view().data();
    }
    if (wire_ != Wire::Varint) contents_ = {start, reader.data().data()};
    whole_ = {bytes.data(), reader.data().data()};
  });
}

// No schema of ours has groups and protozero reads none, but an unknown field may be one.
void Field::read_group(std::string_view bytes) {
  std::string_view rest = bytes;
  tag_ = static_cast<Tag>(take_varint(rest) >> kWireBits);
  wire_ = Wire::StartGroup;
  if (tag_ == 0) refuse_stray_bytes();
  for (std::size_t depth = 1; depth > 0;) {
    if (rest.empty()) refuse_cut_off();
    if (const Wire wire = first_wire(rest); wire == Wire::StartGroup || wire == Wire::EndGroup) {
      take_varint(rest);
      depth = wire == Wire::StartGroup ? depth + 1 : depth - 1;
    } else {
      Field member;
      member.read_plain(rest);
      rest.remove_prefix(member.whole_.size());
    }
  }
  whole_ = {bytes.data(), rest.data()};
}

void Field::append_integers(std::vector<std::int64_t>& integers) const {
  if (wire_ == Wire::Varint) return integers.push_back(integer());
  for (std::string_view packed = bytes(); !packed.empty();) {
    integers.push_back(static_cast<std::int64_t>(take_varint(packed)));
  }
}

std::string_view Field::fixed_elements(std::size_t width) const {
  if (wire_ == (width == sizeof(float) ? Wire::Fixed32 : Wire::Fixed64)) return contents_;
  if (bytes().size() % width != 0) refuse_malformed("a packed list of floats is incomplete");
  return contents_;
}

void Field::refuse_wire_type() const {
  refuse_malformed(fmt::format("field {} of a message has the wrong wire type", tag_));
}

std::string_view find_bytes(std::string_view message, Tag tag) {
  std::string_view found;
  for (const Field& field : Fields(message)) {
    if (field.is(tag)) found = field.bytes();
  }
  return found;
}

std::vector<std::string_view> find_all_bytes(std::string_view message, Tag tag) {
  std::vector<std::string_view> found;
  for (const Field& field : Fields(message)) {
    if (field.is(tag)) found.push_back(field.bytes());
  }
  return found;
}

std::int64_t find_integer(std::string_view message, Tag tag) {
  std::int64_t found = 0;
  for (const Field& field : Fields(message)) {
    if (field.tag() == tag && field.wire() == Wire::Varint) found = field.integer();
  }
  return found;
}

std::uint64_t take_varint(std::string_view& bytes) {
  return checked([&] {
    const char* next = bytes.data();
    const std::uint64_t value = protozero::decode_varint(&next, bytes.data() + bytes.size());
    bytes.remove_prefix(next - bytes.data());
    return value;
  });
}

MapEntry::MapEntry(std::string_view entry) {
  for (const Field& field : Fields(entry)) {
    if (field.is(kKey)) key = field.bytes();
    if (field.is(kValue)) value = field.bytes();
  }
}

}  // namespace regraft::protobuf
