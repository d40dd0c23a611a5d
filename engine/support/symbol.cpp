#include "regraft/symbol.h"

#include <string>

#include "engine/support/interner.h"

namespace regraft {
namespace {

constinit Interner<std::string> texts;

}  // namespace

Symbol::Symbol(std::string_view text) {
  if (text.empty()) return;
  id_ = 1 + texts.intern(
                std::hash<std::string_view>()(text),
                [&](const std::string& entry) { return entry == text; },
                [&] { return std::string(text); });
}

std::string_view Symbol::str() const { return empty() ? std::string_view("") : texts[id_ - 1]; }

}  // namespace regraft
