#include "builtin/tf/devices.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <string>

#include "regraft/characters.h"
#include "regraft/error.h"

namespace regraft::builtin {
namespace {

/// Removes and gives the text up to the next separator.
std::string_view take(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), head.size() + 1));
  return head;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0 &&
         std::ranges::all_of(text,
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

bool read_number(std::string_view text, unsigned& number) {
  if (text == "*") return true;
  const std::optional<unsigned> parsed = parse_whole<unsigned>(text);
  number = parsed.value_or(number);
  return parsed.has_value();
}

bool read_name(std::string_view text, std::string_view& name) {
  if (text == "*") return true;
  name = text;
  return is_identifier(text);
}

/// The types that may be written without "device:", and in lower case.
std::optional<std::string_view> short_type(std::string_view text) {
  for (const std::string_view type : {"CPU", "GPU", "TPU"}) {
    const auto upper = [](unsigned char c) { return std::toupper(c); };
    if (std::ranges::equal(text, type, {}, upper)) return type;
  }
  return std::nullopt;
}

struct DeviceName {
  std::string_view job = "localhost";
  unsigned replica = 0;
  unsigned task = 0;
  std::string_view type = "CPU";
  unsigned index = 0;

  /// Takes the text between two slashes.
  bool read(std::string_view part) {
    if (part.empty()) return true;
    const std::string_view key = take(part, ':');
    if (key == "job") return read_name(part, job);
    if (key == "replica") return read_number(part, replica);
    if (key == "task") return read_number(part, task);
    if (key != "device" && !short_type(key)) return false;
    const std::string_view spelt = key == "device" ? take(part, ':') : key;
    return read_name(short_type(spelt).value_or(spelt), type) &&
           (part.empty() || read_number(part, index));
  }
};

}  // namespace

Symbol Devices::of(const Graph& graph, NodeId node) {
  const Symbol spelt = graph.device(node);
  if (const auto found = completed_.find(spelt); found != completed_.end()) return found->second;
  DeviceName name;
  for (std::string_view rest = spelt.str(); !rest.empty();) {
    if (name.read(take(rest, '/'))) continue;
    throw Error(
        fmt::format("cannot parse the device '{}' of node '{}'", spelt.str(), graph.label(node)));
  }
  return completed_[spelt] = Symbol(fmt::format("/job:{}/replica:{}/task:{}/device:{}:{}", name.job,
                                                name.replica, name.task, name.type, name.index));
}

}  // namespace regraft::builtin
