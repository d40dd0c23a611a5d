#include "formats/tf/proto/text.h"

#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>

#include "engine/support/source.h"
#include "formats/tf/text_codec/text_codec.h"

namespace regraft::tf {
namespace {

const TextCodec& text_codec() try {
  // Its exceptions hold its code, so it is never unloaded.
  static const auto& library = *new boost::dll::shared_library(
      boost::dll::this_line_location().parent_path() / REGRAFT_TEXT_CODEC,
      boost::dll::load_mode::rtld_lazy);
  return *library.get<decltype(regraft_text_codec)>("regraft_text_codec")();
} catch (const std::exception& error) {
  throw Error("TensorFlow's text form needs " REGRAFT_TEXT_CODEC " beside Regraft's library: " +
              std::string(error.what()));
}

}  // namespace

Container text_container(std::string_view text) {
  for (const Container wrapper : {Container::MetaGraphDef, Container::SavedModel}) {
    if (text_codec().starts_as(text, message_name(wrapper))) return wrapper;
  }
  return Container::GraphDef;
}

std::string parse_text(const Input& input, Container container) {
  check_message_size(input.text().size());
  // Protobuf would take all that follows a comment for part of it, and read too few nodes.
  if (const std::string_view whole = input.text();
      whole.find('\n') == whole.npos && whole.find('\r', whole.find('#')) != whole.npos) {
    throw Error(input.name() + " has lines that end in CR alone; save it with LF or CRLF");
  }
  const std::optional<std::string> respelt = text_codec().respell_greatest_float(input.text());
  const std::string_view text = respelt ? *respelt : input.text();
  try {
    return text_codec().parse(text, message_name(container));
  } catch (const TextError& error) {
    throw SourceError(point_at(input.name(), text, error.offset, error.offset, error.what()));
  }
}

std::string print_text(const std::string& bytes, Container container) {
  return text_codec().print(bytes, message_name(container));
}

}  // namespace regraft::tf
