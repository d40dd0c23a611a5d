#include "formats/hlo/inheritance.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "formats/hlo/syntax/scanner.h"
#include "formats/hlo/verifier/annotations.h"

namespace regraft::hlo {
namespace {

struct Carried {
  Symbol sharding{"sharding"};
  Symbol origin{"origin"};
  Symbol backend_config{"backend_config"};
  Symbol frontend_attributes{"frontend_attributes"};
  Symbol custom_call_target{"custom_call_target"};
  Symbol is_composite{"is_composite"};
};

const Carried& carried() {
  static const Carried instance;
  return instance;
}

std::string text_of(const Datum* attribute) {
  if (attribute == nullptr || !attribute->is(Datum::Kind::String)) return {};
  std::string text = attribute->as_string();
  std::erase_if(text, is_space);
  return text;
}

/// Such a sharding says where work is done, and not how one shape is cut, so it fits any array.
bool is_placement(std::string_view sharding) {
  return sharding.starts_with("{manual") || sharding.starts_with("{maximal");
}

void inherit_sharding(const Graph& graph, NodeId node, NodeId replaced, Succession succession,
                      Attributes& gifts) {
  const Datum* const wanted = find(graph.attributes(replaced), carried().sharding);
  const Datum* own = find(graph.attributes(node), carried().sharding);
  if (succession == Succession::OldHeir) {
    if (wanted == nullptr || text_of(own) == text_of(wanted)) return;
    if (own == nullptr) return gifts.push_back({carried().sharding, *wanted});
    throw Skip(fmt::format("{} is not sharded as {} is", graph.label(node), graph.label(replaced)));
  }

  const Type type = graph.type(graph.output(node));
  if (own != nullptr && !sharding_fits(own->as_string(), type)) {
    if (!own->spelling()) {
      throw Skip(fmt::format("the sharding {} does not fit {}", text_of(own), to_string(type)));
    }
    // It was copied from an instruction of another shape.
    assign(gifts, carried().sharding, Datum());
    own = nullptr;
  }
  if (wanted == nullptr) return;
  // One that was copied from another instruction describes that one's value.
  const bool inherits = succession == Succession::NewHeir
                            ? own == nullptr || own->spelling()
                            : own == nullptr && is_placement(text_of(wanted)) && !type.is_tuple();
  if (inherits) assign(gifts, carried().sharding, *wanted);
}

Datum joined(const std::vector<FrontendAttribute>& entries) {
  if (entries.empty()) return {};
  std::string text;
  for (const FrontendAttribute& entry : entries) (text += text.empty() ? '{' : ',') += entry.text;
  return text + '}';
}

/// Shardy keeps its shardings among the frontend attributes, and each fits only one shape.
bool is_shardy_entry(const FrontendAttribute& entry) { return entry.key.starts_with("xla.sdy."); }

void drop_shardy_entries(const Graph& graph, NodeId helper, NodeId replaced, Attributes& gifts) {
  const Symbol name = carried().frontend_attributes;
  const Datum* const own = find(graph.attributes(helper), name);
  if (own == nullptr || text_of(own) != text_of(find(graph.attributes(replaced), name))) return;
  if (graph.op(helper) == graph.op(replaced)) return;
  const Type type = graph.type(graph.output(helper));
  if (!provably_different(type, graph.type(graph.output(replaced)))) return;
  std::vector<FrontendAttribute> entries = frontend_attributes(own);
  if (std::erase_if(entries, is_shardy_entry) > 0) assign(gifts, name, joined(entries));
}

/// Whether it is how Shardy spells a `shard_map`, between two custom calls that need it there.
bool is_manual_computation(const Graph& graph, NodeId node) {
  return std::ranges::any_of(graph.calls(node), [&](const Call& call) {
    return graph.name(call.region).find("xla.sdy.manual_computation_body") != std::string::npos;
  });
}

}  // namespace

Attributes inheritance(const Graph& graph, NodeId node, NodeId replaced, Succession succession) {
  if (graph.is_result(node)) return {};
  if (succession != Succession::NewHelper && is_manual_computation(graph, replaced) &&
      (succession == Succession::OldHeir || !is_manual_computation(graph, node))) {
    throw Skip(fmt::format("{} is a shard_map, and must stay a call", graph.label(replaced)));
  }
  Attributes gifts;
  if (succession == Succession::NewHelper) drop_shardy_entries(graph, node, replaced, gifts);
  inherit_sharding(graph, node, replaced, succession, gifts);
  if (succession != Succession::NewHeir) return gifts;

  const auto inherit = [&](Symbol name) {
    const Datum* const value = find(graph.attributes(replaced), name);
    if (value != nullptr && find(graph.attributes(node), name) == nullptr) {
      gifts.push_back({name, *value});
    }
  };
  inherit(carried().origin);
  // A backend reads it by the opcode, and a custom call's target by its own rules.
  if (graph.op(node) == graph.op(replaced) &&
      graph.attribute(node, carried().custom_call_target) ==
          graph.attribute(replaced, carried().custom_call_target)) {
    inherit(carried().backend_config);
  }
  return gifts;
}

Attributes attributes_at_call(const Graph& graph, NodeId node, NodeId call) {
  Attributes attributes = graph.attributes(node);
  // Those of a composite describe the call itself.
  if (!call || graph.attribute(call, carried().is_composite) == Datum(true)) return attributes;

  const Symbol name = carried().frontend_attributes;
  const Datum* const outer = find(graph.attributes(call), name);
  if (outer == nullptr) return attributes;
  std::vector<FrontendAttribute> entries = frontend_attributes(find(graph.attributes(node), name));
  for (const FrontendAttribute& entry : frontend_attributes(outer)) {
    if (is_shardy_entry(entry) || entry.key == "inlineable") continue;
    if (std::ranges::count(entries, entry.key, &FrontendAttribute::key) == 0) {
      entries.push_back(entry);
    }
  }
  if (!entries.empty()) assign(attributes, name, joined(entries));
  return attributes;
}

}  // namespace regraft::hlo
