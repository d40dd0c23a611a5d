#include "api/known_formats.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "formats/hlo/hlo.h"
#include "formats/hlo/other_forms.h"
#include "formats/onnx/onnx.h"
#include "formats/tf/tf.h"
#include "regraft/error.h"

namespace regraft::api {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSavedModelFile = "saved_model.pb";

const std::vector<Format>& all_formats() {
  static const std::vector<Format> all = [] {
    std::vector<Format> formats;
    for (const auto& family : {hlo::formats(), tf::formats(), onnx::formats()}) {
      formats.insert(formats.end(), family.begin(), family.end());
    }
    return formats;
  }();
  return all;
}

template <class Predicate>
const Format* find_format(Predicate predicate) {
  const auto found = std::ranges::find_if(all_formats(), predicate);
  return found == all_formats().end() ? nullptr : &*found;
}

std::string format_names() {
  std::vector<std::string_view> names;
  for (const Format& format : all_formats()) names.push_back(format.name);
  return fmt::to_string(fmt::join(names, ", "));
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return path != "-" && fs::is_directory(path, ignored);
}

}  // namespace

const Format& format_named(std::string_view name) {
  const std::string wanted = boost::to_lower_copy(std::string(name));
  const Format* found = find_format([&](const Format& format) { return format.name == wanted; });
  if (found == nullptr) {
    throw Error(fmt::format("unknown format '{}'; the formats are {}", name, format_names()));
  }
  return *found;
}

const Format* format_of(const fs::path& path) {
  if (is_folder(path) || boost::to_lower_copy(path.string()).ends_with(kSavedModelFile)) {
    return &format_named("savedmodel");
  }
  // The first that fits, so ".hlo.pb" is listed before ".pb".
  const std::string name = boost::to_lower_copy(path.filename().string());
  return find_format([&](const Format& format) {
    return std::ranges::any_of(format.extensions, [&](std::string_view ending) {
      return name.size() > ending.size() && name.ends_with(ending);
    });
  });
}

const Format& input_format(const fs::path& path, std::string_view name) {
  const Format* stated = name.empty() ? format_of(path) : &format_named(name);
  if (stated != nullptr && stated->is_converted) return *stated;
  // These files are named like those of any format, whose reader would only be puzzled.
  if (std::error_code ignored; path != "-" && fs::is_regular_file(path, ignored)) {
    hlo::refuse_other_forms(*Input::open(path));
  }
  if (stated != nullptr) return *stated;
  if (std::error_code error; path != "-" && !fs::exists(fs::status(path, error))) {
    throw Error(fmt::format("cannot read {}: {}", path.string(), error.message()));
  }
  throw Error(fmt::format("cannot tell the format of {}; give one with --format: {}",
                          path == "-" ? "standard input" : path.string(), format_names()));
}

fs::path file_to_read(const fs::path& path) {
  if (!is_folder(path)) return path;
  const fs::path binary = path / kSavedModelFile;
  const fs::path text = fs::path(binary).replace_extension(".pbtxt");
  std::error_code ignored;
  return fs::exists(text, ignored) && !fs::exists(binary, ignored) ? text : binary;
}

const Format& usual_format(std::string_view dialect) {
  const Format* found =
      find_format([&](const Format& format) { return format.dialect == dialect; });
  if (found == nullptr) throw Error(fmt::format("no format holds graphs of dialect {}", dialect));
  return *found;
}

const Format& text_format(std::string_view dialect) {
  const Format* found = find_format([&](const Format& format) {
    return format.dialect == dialect &&
           std::ranges::any_of(format.extensions,
                               [](std::string_view ending) { return ending.ends_with("txt"); });
  });
  if (found == nullptr) throw Error(fmt::format("dialect {} has no text form", dialect));
  return *found;
}

}  // namespace regraft::api
