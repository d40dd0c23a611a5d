#include "cli/interface.h"

#include <fmt/core.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <optional>
#include <unordered_set>

#include "api/internal.h"

namespace regraft::cli {
namespace {

using Names = std::unordered_set<std::string_view>;
constexpr std::size_t kNowhere = std::string_view::npos;

std::optional<std::int64_t> parse_size(std::string_view text) {
  std::int64_t size = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), size);
  if (error != std::errc() || stop != text.end() || size < 0) return std::nullopt;
  return size;
}

std::pair<std::string, std::int64_t> parse_dim(const std::string& text) {
  const std::size_t split = text.rfind('=');
  const auto size = split == kNowhere ? std::nullopt : parse_size(text.substr(split + 1));
  if (!size) throw Error(fmt::format("--dim takes NAME=SIZE, as in batch=1, not '{}'", text));
  return {text.substr(0, split), *size};
}

std::pair<std::string, std::vector<Dim>> parse_shape(const std::string& text) {
  const auto refusal = [&] {
    return Error(
        fmt::format("--shape takes NAME=DIMS, as in x=1,128 or x=batch,?, not '{}'", text));
  };
  const std::size_t split = text.rfind('=');
  if (split == kNowhere) throw refusal();
  const std::string list = boost::trim_copy_if(text.substr(split + 1), boost::is_any_of("[] "));
  std::vector<std::string> words;
  if (!list.empty()) boost::split(words, list, boost::is_any_of(","));
  std::vector<Dim> dims;
  for (std::string& word : words) {
    boost::trim(word);
    if (const auto size = parse_size(word)) {
      dims.emplace_back(*size);
    } else if (word == "?" || word == "-1" || word == "None") {
      dims.emplace_back();
    } else if (word == "x" || word.find_first_not_of("0123456789+-.x ") != kNowhere) {
      dims.push_back(Dim::named(Symbol(word)));
    } else {
      throw refusal();
    }
  }
  return {text.substr(0, split), dims};
}

/// Takes the longest name that the model has, and else what stands before the next comma.
void add_names(std::string_view list, const Names& known, std::vector<std::string>& names) {
  for (;;) {
    std::size_t end = list.find(',');
    for (std::size_t later = end; later != kNowhere;) {
      later = list.find(',', later + 1);
      if (known.contains(list.substr(0, later))) end = later;
    }
    names.emplace_back(list.substr(0, end));
    if (end == kNowhere) return;
    list.remove_prefix(end + 1);
  }
}

/// The old name is the longest that the model has.
std::pair<std::string, std::string> parse_rename(std::string_view text, const Names& known) {
  std::size_t split = text.find('=');
  for (std::size_t later = split; later != kNowhere; later = text.find('=', later + 1)) {
    if (known.contains(text.substr(0, later))) split = later;
  }
  const std::size_t comma = text.find(',', split);
  if (split == kNowhere || text.find('=', comma) != kNowhere) {
    throw Error(fmt::format("--rename takes one OLD=NEW each time, not '{}'", text));
  }
  return {std::string(text.substr(0, split)), std::string(text.substr(split + 1))};
}

}  // namespace

InterfaceEdits parse_edits(const InterfaceOptions& options, const Model& model) {
  InterfaceEdits edits;
  for (const std::string& text : options.dims) edits.dims.push_back(parse_dim(text));
  for (const std::string& text : options.shapes) edits.shapes.push_back(parse_shape(text));
  if (options.inputs.empty() && options.outputs.empty() && options.renames.empty()) return edits;
  const Names known = api::value_names(model);
  for (const std::string& text : options.inputs) add_names(text, known, edits.inputs);
  for (const std::string& text : options.outputs) add_names(text, known, edits.outputs);
  for (const std::string& text : options.renames)
    edits.renames.push_back(parse_rename(text, known));
  return edits;
}

}  // namespace regraft::cli
