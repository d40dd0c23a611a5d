#include "formats/tf/proto/text.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

#include "engine/support/source.h"
#include "formats/tf/text_codec/text_codec.h"

namespace regraft::tf {
namespace {

// Its exceptions hold its code, so it is never unloaded.
const TextCodec& load_text_codec() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&load_text_codec), &library);
  const auto path =
      std::filesystem::canonical(library.dli_fname).parent_path() / REGRAFT_TEXT_CODEC;
  void* const handle = dlopen(path.c_str(), RTLD_LAZY);
  void* const entry = handle != nullptr ? dlsym(handle, "regraft_text_codec") : nullptr;
  if (entry == nullptr) {
    throw Error(fmt::format("cannot load what reads and writes TensorFlow's text: {}", dlerror()));
  }
  return *reinterpret_cast<decltype(&regraft_text_codec)>(entry)();
}

const TextCodec& text_codec() {
  static const TextCodec& codec = load_text_codec();
  return codec;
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
