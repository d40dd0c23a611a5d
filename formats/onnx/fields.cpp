#include "formats/onnx/fields.h"

#include <fmt/core.h>

#include "regraft/error.h"

namespace regraft::onnx {
namespace {

[[noreturn]] void refuse_cut_off() {
  throw Error("the file is cut off, or is not an ONNX model: a field runs past its end");
}

[[noreturn]] void refuse_malformed(std::string_view fault) {
  throw Error(fmt::format("the file is damaged, or is not an ONNX model: {}", fault));
}

}  // namespace

void Field::read(std::string_view bytes) {
  try {
    protozero::pbf_reader reader(bytes.data(), bytes.size());
    if (!reader.next()) return;
    tag_ = reader.tag();
    wire_ = reader.wire_type();
    switch (wire_) {
      case Wire::varint: number_ = reader.get_uint64(); break;
      case Wire::fixed32: number_ = reader.get_fixed32(); break;
      case Wire::fixed64: number_ = reader.get_fixed64(); break;
      default: {
        const protozero::data_view view = reader.get_view();
        payload_ = {view.data(), view.size()};
      }
    }
    whole_ = {bytes.data(), bytes.size() - reader.length()};
  } catch (const protozero::end_of_buffer_exception&) {
    refuse_cut_off();
  } catch (const protozero::exception&) {
    refuse_malformed("it holds bytes that are no protobuf field");
  }
}

void Field::append_integers(std::vector<std::int64_t>& integers) const {
  if (wire_ == Wire::varint) {
    integers.push_back(integer());
    return;
  }
  const std::string_view packed = bytes();
  const char* const end = packed.data() + packed.size();
  try {
    for (const char* next = packed.data(); next != end;) {
      integers.push_back(static_cast<std::int64_t>(protozero::decode_varint(&next, end)));
    }
  } catch (const protozero::exception&) {
    refuse_malformed("a packed list of integers is incomplete");
  }
}

std::string_view Field::fixed_elements(std::size_t width) const {
  if (wire_ == (width == sizeof(float) ? Wire::fixed32 : Wire::fixed64)) {
    return whole_.substr(whole_.size() - width);
  }
  if (bytes().size() % width != 0) refuse_malformed("a packed list of floats is incomplete");
  return payload_;
}

void Field::refuse_wire_type() const {
  refuse_malformed(fmt::format("field {} of a message has the wrong wire type", tag_));
}

std::string_view find_bytes(std::string_view message, std::uint32_t tag) {
  std::string_view found;
  for (const Field& field : Fields(message)) {
    if (field.tag() == tag) found = field.bytes();
  }
  return found;
}

}  // namespace regraft::onnx
