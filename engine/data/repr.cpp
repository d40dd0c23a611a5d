// Data as text, as engine/include/regraft/operators.h declares it.
#include <fmt/core.h>

#include "regraft/dict.h"
#include "regraft/graph.h"
#include "regraft/limits.h"
#include "regraft/operators.h"
#include "regraft/tensor_math.h"

namespace regraft {
namespace {

using Kind = Datum::Kind;

/// A larger tensor is shown by its type alone, so that printing one reads no weights.
constexpr std::size_t kShownElements = 16;

std::string spell_float(const Datum& number) {
  const std::string text = number.is_single()
                               ? fmt::format("{}", static_cast<float>(number.as_float()))
                               : fmt::format("{}", number.as_float());
  const bool looks_whole = text.find_first_not_of("-0123456789") == std::string::npos;
  return looks_whole ? text + ".0" : text;
}

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char byte : text) {
    switch (byte) {
      case '"': quoted += "\\\""; break;
      case '\\': quoted += "\\\\"; break;
      case '\n': quoted += "\\n"; break;
      case '\r': quoted += "\\r"; break;
      case '\t': quoted += "\\t"; break;
      default:
        const auto code = static_cast<unsigned char>(byte);
        quoted += code < ' ' || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string{byte};
    }
  }
  return quoted + '"';
}

class Printer {
 public:
  explicit Printer(const Graph* graph) : graph_(graph) {}

  std::string spell(const Datum& datum) {
    switch (datum.kind()) {
      case Kind::None: return "None";
      case Kind::Unknown: return "unknown";
      case Kind::Bool: return datum.as_bool() ? "True" : "False";
      case Kind::Int: return std::to_string(datum.as_int());
      case Kind::Float: return spell_float(datum);
      case Kind::String: return quote(datum.as_string());
      case Kind::List: return fmt::format("[{}]", join(datum.as_list()));
      case Kind::Dict: return fmt::format("{{{}}}", join(datum.as_dict()));
      case Kind::Map: return fmt::format("{{{}}}", join(datum.as_map().entries()));
      case Kind::DType: return std::string(to_string(datum.as_dtype()));
      case Kind::Type: return to_string(datum.as_type());
      case Kind::Dim: return to_string(datum.as_dim());
      case Kind::Tensor: return spell(datum.as_tensor());
      case Kind::Function: return spell(datum.as_function());
      default: return graph_ != nullptr ? label(datum) : std::string(describe(datum.kind()));
    }
  }

 private:
  template <class Items>
  std::string join(const Items& items) {
    const DatumWalk::Level level(walk_, items.size());
    std::string text;
    for (const auto& item : items) {
      if (&item != items.data()) text += ", ";
      text += spell(item);
      check_list_size(text.size());
    }
    return text;
  }

  std::string spell(const Attribute& entry) {
    return fmt::format("{}: {}", quote(entry.name.str()), spell(entry.value));
  }

  std::string spell(const Dict::Entry& entry) {
    return fmt::format("{}: {}", spell(entry.first), spell(entry.second));
  }

  std::string spell(const FunctionRef& function) {
    if (function.attributes.empty()) return fmt::format("func({})", quote(function.name));
    return fmt::format("func({}, {{{}}})", quote(function.name), join(function.attributes));
  }

  std::string spell(const Tensor& tensor) {
    const bool is_readable = tensor.is_numeric() || tensor.dtype() == DType::String;
    const bool is_shown = is_readable && tensor.size() <= kShownElements;
    std::string text = is_shown ? "" : "...";
    for (std::size_t i = 0; is_shown && i < tensor.size(); ++i) {
      if (i > 0) text += ", ";
      text += large_digits_at(tensor, i).value_or(spell(element_at(tensor, i)));
    }
    return fmt::format("{}{{{}}}", to_string(tensor.type()), text);
  }

  std::string label(const Datum& datum) {
    switch (datum.kind()) {
      case Kind::Value: return graph_->label(datum.as_value());
      case Kind::Node: return graph_->label(datum.as_node());
      case Kind::Use:
        return fmt::format("{} -> {}", spell(Datum(graph_->value(datum.as_use()))),
                           graph_->label(graph_->user(datum.as_use())));
      case Kind::Control:
        return fmt::format("^{} -> {}", graph_->label(graph_->source(datum.as_control())),
                           graph_->label(graph_->target(datum.as_control())));
      default: return fmt::format("graph({})", quote(graph_->name(datum.as_region())));
    }
  }

  const Graph* graph_;
  DatumWalk walk_;
};

}  // namespace

std::string repr(const Graph* graph, const Datum& datum) { return Printer(graph).spell(datum); }

std::string str(const Graph* graph, const Datum& datum) {
  if (datum.is(Kind::String)) return datum.as_string();
  if (datum.is(Kind::Dim) && datum.as_dim().is_named()) {
    return std::string(datum.as_dim().name().str());
  }
  const bool is_number = datum.is(Kind::Tensor) && datum.as_tensor().is_numeric();
  if (is_number && datum.as_tensor().shape().empty()) {
    if (auto digits = large_digits_at(datum.as_tensor(), 0)) return *std::move(digits);
  }
  return repr(graph, is_number ? unwrap_scalar(datum) : datum);
}

}  // namespace regraft
