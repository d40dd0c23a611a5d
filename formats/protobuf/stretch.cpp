#include "formats/protobuf/stretch.h"

#include <utility>

namespace regraft::protobuf {
namespace {

/// The tag and the whole size of the first field. Most have a key of one byte and a length or value
/// of one or two, and this takes a third of the time of a `Field` for those.
std::pair<Tag, std::size_t> measure_field(std::string_view bytes) {
  constexpr unsigned kMore = 0x80;
  const auto byte = [&](std::size_t i) -> unsigned { return static_cast<unsigned char>(bytes[i]); };
  if (bytes.size() > 2 && byte(0) < kMore && byte(0) >> kWireBits != 0 &&
      (byte(1) & byte(2)) < kMore) {
    const bool is_long = byte(1) >= kMore;
    const std::size_t header = is_long ? 3 : 2;
    const std::size_t number = is_long ? byte(1) - kMore + byte(2) * kMore : byte(1);
    const auto wire = static_cast<Wire>(byte(0) % (1U << kWireBits));
    if (wire == Wire::Varint) return {byte(0) >> kWireBits, header};
    if (wire == Wire::Delimited && header + number <= bytes.size()) {
      return {byte(0) >> kWireBits, header + number};
    }
  }
  const Field field(bytes);
  return {field.tag(), field.whole().size()};
}

}  // namespace

std::string_view stretch_of(std::string_view message, Tag tag, Tag other_tag) {
  const char* begin = nullptr;
  const char* end = nullptr;
  for (const char* next = message.begin(); next != message.end();) {
    const auto [found, size] = measure_field({next, message.end()});
    if (found == tag || found == other_tag) {
      if (begin == nullptr) begin = next;
      end = next + size;
    }
    next += size;
  }
  return {begin, end};
}

}  // namespace regraft::protobuf
