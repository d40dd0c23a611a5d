#include "formats/hlo/verifier/attribute_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <string>
#include <vector>

#include "engine/graph/graph_internals.h"
#include "engine/graph/op_table.h"
#include "engine/support/source.h"
#include "formats/hlo/inference/geometry.h"
#include "formats/hlo/inference/inference.h"
#include "formats/hlo/syntax/attributes.h"
#include "formats/hlo/syntax/opcodes.h"
#include "formats/hlo/verifier/annotations.h"
#include "regraft/error.h"

namespace regraft::hlo {
namespace {

using Kind = Datum::Kind;

struct Enumeration {
  std::string_view kind;
  /// With a space around each.
  std::string_view words;
  /// Whether XLA takes them in capitals too.
  bool ignores_case = false;
};

constexpr std::array kEnumerations = std::to_array<Enumeration>({
    {"api_version",
     " api_version_original api_version_status_returning api_version_status_returning_unified "
     "api_version_typed_ffi ",
     true},
    {"comparison", " FLOAT TOTALORDER SIGNED UNSIGNED "},
    {"direction", " EQ NE GE GT LE LT "},
    {"distribution", " rng_uniform rng_normal ", true},
    {"dot_algorithm",
     " unset dot_any_f8_any_f8_f32 dot_any_f8_any_f8_f32_fast_accum dot_f16_f16_f16 "
     "dot_f16_f16_f32 dot_bf16_bf16_bf16 dot_bf16_bf16_f32 dot_bf16_bf16_f32_x3 "
     "dot_bf16_bf16_f32_x6 dot_bf16_bf16_f32_x9 dot_tf32_tf32_f32 dot_tf32_tf32_f32_x3 "
     "dot_f32_f32_f32 dot_f64_f64_f64 ",
     true},
    {"fft_type", " FFT IFFT RFFT IRFFT "},
    {"fusion_kind", " kLoop kInput kOutput kCustom "},
    {"padding_type", " PADDING_INVALID PADDING_VALID PADDING_SAME "},
    {"precision", " default high highest ", true},
    {"rng_algorithm", " rng_default rng_three_fry rng_philox ", true},
    {"schedule", " schedule_none schedule_latest schedule_earliest ", true},
    {"transposition", " NO_TRANSPOSE TRANSPOSE ADJOINT "},
});

void expect(const Datum& value, Kind kind) {
  if (!value.is(kind)) {
    throw Error(fmt::format("expected {}, found {}", describe(kind), describe(value.kind())));
  }
}

void check_enumerator(const Enumeration& enumeration, const std::string& word) {
  const std::string sought = enumeration.ignores_case ? boost::to_lower_copy(word) : word;
  if (word.find(' ') != std::string::npos ||
      enumeration.words.find(' ' + sought + ' ') == std::string_view::npos) {
    throw Error(fmt::format("expected one of{}but found '{}'", enumeration.words, word));
  }
}

void check_value(std::string_view kind, const Datum& value) {
  const auto each = [&](std::string_view element_kind) {
    for (const Datum& element : value.as_list()) check_value(element_kind, element);
  };
  if (kind == "int") return expect(value, Kind::Int);
  if (kind == "bool") return expect(value, Kind::Bool);
  if (kind == "string" || kind == "text") return expect(value, Kind::String);
  if (kind == "ints") return each("int");
  if (kind == "pairs" || kind == "ranges") return each("ints");
  // The file's own groups may be long, or in a spelling that we cannot expand.
  if (kind == "groups" && !value.spelling()) return each("ints");
  if (kind == "precisions") return each("precision");
  if (kind == "window") read_window(value.as_string());
  if (kind == "labels") read_labels(value.as_string());
  const auto* const enumeration = std::ranges::find(kEnumerations, kind, &Enumeration::kind);
  if (enumeration != kEnumerations.end()) check_enumerator(*enumeration, value.as_string());
}

/// The declarations that give an instruction its attributes.
class Declarations {
 public:
  Declarations(const Graph& graph, Symbol op) : graph_(graph) {
    add(op);
    if (!is_wrapper(op)) return;
    const auto [whole, half] = split_asynchronous(op);
    if (half == Half::Start) add(whole);
    add(Symbol(half == Half::Start ? "AsyncStart" : "AsyncDone"));
  }

  const AttributeInfo* find(Symbol name) const {
    for (const OpInfo* const op : ops_) {
      if (const AttributeInfo* const found = op->find_attribute(name)) return found;
    }
    return nullptr;
  }

  std::vector<std::string_view> names() const {
    std::vector<std::string_view> all;
    all.reserve(std::size(kCommonAttributes));
    for (const CommonAttribute& common : kCommonAttributes) all.push_back(common.name);
    for (const OpInfo* const op : ops_) {
      for (const AttributeInfo& attribute : op->attributes) all.push_back(attribute.name.str());
    }
    return all;
  }

  bool is_of_any_op(Symbol name) const {
    return std::ranges::any_of(GraphInternals(graph_).ops().names(), [&](std::string_view op) {
      const OpInfo* const info = graph_.op_info(Symbol(op));
      return info != nullptr && info->find_attribute(name) != nullptr;
    });
  }

 private:
  void add(Symbol op) {
    if (const OpInfo* const info = graph_.op_info(op)) ops_.push_back(info);
  }

  const Graph& graph_;
  std::vector<const OpInfo*> ops_;
};

/// Throws `Error` for any fault.
void check_attribute(Symbol op, const Declarations& declarations, const Attribute& attribute) {
  const auto& [name, value] = attribute;
  const AttributeInfo* const declared = declarations.find(name);
  if (declared == nullptr && find_common(name.str()) == nullptr) {
    // What the file has and no op declares is from a later XLA.
    if (!has_shape_rule(op) || (value.spelling() && !declarations.is_of_any_op(name))) return;
    throw Error(fmt::format("{} has no attribute '{}'{}", op.str(), name.str(),
                            suggest(name.str(), declarations.names())));
  }
  try {
    if (declared != nullptr) check_value(declared->kind.str(), value);
    if (!value.spelling()) check_annotation_syntax(name.str(), value);
  } catch (const Error& error) {
    throw Error(fmt::format("attribute '{}' of {}: {}", name.str(), op.str(), error.what()));
  }
}

/// Whether the instruction had this attribute in the file.
bool is_its_own(const Graph& graph, NodeId node, const Datum& value) {
  const NodeId original = original_of(graph, node);
  if (!original) return false;
  const GraphInternals internals(graph);
  const std::string_view source = internals.source(original);
  const char* const text = internals.spelling(value.spelling()).bytes.data();
  return std::less_equal()(source.data(), text) && std::less()(text, source.data() + source.size());
}

}  // namespace

NodeId original_of(const Graph& graph, NodeId node) {
  const GraphInternals internals(graph);
  if (!internals.is_new(node)) return node;
  const NodeId origin = internals.origin(node);
  return origin && graph.op(origin) == graph.op(node) ? origin : NodeId();
}

void check_attributes(const Graph& graph, NodeId node) {
  if (graph.attributes(node).empty()) return;
  const Declarations declarations(graph, graph.op(node));
  for (const Attribute& attribute : graph.attributes(node)) {
    const bool is_copied = static_cast<bool>(attribute.value.spelling());
    if (is_copied && is_its_own(graph, node, attribute.value)) continue;
    try {
      check_attribute(graph.op(node), declarations, attribute);
    } catch (const Error& error) {
      if (is_copied) throw Skip(error.what());
      throw;
    }
  }
}

}  // namespace regraft::hlo
