#include <fmt/core.h>

#include <algorithm>

#include "regraft/plugin.h"

namespace regraft {
namespace {

/// The words between a signature's parentheses.
std::vector<std::string_view> argument_names(std::string_view signature) {
  constexpr std::string_view kSeparators = "(), *?";
  std::vector<std::string_view> names;
  std::size_t begin = signature.find_first_not_of(kSeparators, signature.find('('));
  while (begin != std::string_view::npos) {
    const std::size_t end = signature.find_first_of(kSeparators, begin);
    names.push_back(signature.substr(begin, end - begin));
    begin = signature.find_first_not_of(kSeparators, end);
  }
  return names;
}

}  // namespace

const detail::Builtin* Registry::find(std::string_view name) const {
  const auto found = std::ranges::find(builtins_, name, &detail::Builtin::name);
  return found == builtins_.end() ? nullptr : &*found;
}

void Registry::add(std::string_view signature, std::string_view description,
                   detail::Builtin builtin) {
  builtin.name = signature.substr(0, signature.find('('));
  builtin.signature = signature;
  builtin.description = description;
  if (find(builtin.name) != nullptr) {
    throw Error(fmt::format("the builtin '{}' is registered twice", builtin.name));
  }
  const std::vector<std::string_view> names = argument_names(signature);
  if (names.size() != builtin.parameters.size()) {
    throw Error(fmt::format("the signature '{}' names {} arguments, but its callable takes {}",
                            signature, names.size(), builtin.parameters.size()));
  }
  for (std::size_t i = 0; i < names.size(); ++i) builtin.parameters[i].name = names[i];
  builtins_.push_back(std::move(builtin));
}

}  // namespace regraft
