#include "formats/hlo/syntax/opcodes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "formats/hlo/syntax/scanner.h"
#include "regraft/error.h"

namespace regraft::hlo {
namespace {

struct Irregular {
  std::string_view opcode;
  std::string_view op;
};

constexpr std::array kIrregular = std::to_array<Irregular>({
    {"cosine", "Cos"},
    {"count-leading-zeros", "Clz"},
    {"exponential", "Exp"},
    {"exponential-minus-one", "Expm1"},
    {"log-plus-one", "Log1p"},
    {"opt-barrier", "OptimizationBarrier"},
    {"popcnt", "PopulationCount"},
    {"sine", "Sin"},
    {"topk", "TopK"},
});

constexpr char kToLower = 'a' - 'A';

std::string spell_opcode(Symbol op) {
  const std::string_view name = op.str();
  const auto* const found = std::ranges::find(kIrregular, name, &Irregular::op);
  if (found != kIrregular.end()) return std::string(found->opcode);
  if (name.empty() || !starts_name(name[0]) || !std::ranges::all_of(name, continues_name)) {
    throw Error(fmt::format("'{}' cannot be spelt as an HLO opcode", name));
  }
  std::string opcode;
  for (const char c : name) {
    const bool is_capital = c >= 'A' && c <= 'Z';
    if (is_capital && !opcode.empty()) opcode += '-';
    opcode += is_capital ? static_cast<char>(c + kToLower) : c;
  }
  return opcode;
}

}  // namespace

Symbol op_of(std::string_view opcode) {
  const auto* const found = std::ranges::find(kIrregular, opcode, &Irregular::opcode);
  if (found != kIrregular.end()) return Symbol(found->op);
  std::string op;
  for (std::size_t i = 0; i < opcode.size(); ++i) {
    const bool starts_word = (i == 0 || opcode[i - 1] == '-') && opcode[i] >= 'a';
    if (starts_word && i > 0) op.pop_back();
    op += starts_word ? static_cast<char>(opcode[i] - kToLower) : opcode[i];
  }
  return Symbol(op);
}

std::string opcode_of(Symbol op) {
  thread_local std::unordered_map<Symbol, std::string> known;
  auto found = known.find(op);
  if (found == known.end()) found = known.emplace(op, spell_opcode(op)).first;
  return found->second;
}

Asynchronous split_asynchronous(Symbol op) {
  using Ending = std::pair<std::string_view, Half>;
  const std::string_view name = op.str();
  for (const auto& [ending, half] :
       {Ending("Start", Half::Start), Ending("Update", Half::Update), Ending("Done", Half::Done)}) {
    if (name.size() > ending.size() && name.ends_with(ending)) {
      const Symbol whole(name.substr(0, name.size() - ending.size()));
      // `exponential-start` is read as `ExponentialStart`, though its whole is `Exp`.
      return {op_of(opcode_of(whole)), half};
    }
  }
  return {op};
}

}  // namespace regraft::hlo
