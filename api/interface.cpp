// Edits of a model's interface: what holds for every format.

#include <fmt/core.h>

#include <unordered_set>

#include "api/access.h"
#include "api/internal.h"
#include "api/library.h"
#include "api/reading.h"

namespace regraft::api {
namespace {

template <class Entries, class Name = std::identity>
void refuse_repeats(const Entries& entries, std::string_view role, Name name_of = {}) {
  std::unordered_set<std::string_view> seen;
  for (const auto& entry : entries) {
    const std::string& name = std::invoke(name_of, entry);
    if (name.empty()) throw Error(fmt::format("an empty name is given {}", role));
    if (!seen.insert(name).second) throw Error(fmt::format("'{}' is given twice {}", name, role));
  }
}

void check_names(const InterfaceEdits& edits) {
  const auto first = [](const auto& pair) -> const std::string& { return pair.first; };
  const auto second = [](const auto& pair) -> const std::string& { return pair.second; };
  refuse_repeats(edits.shapes, "with a shape", first);
  refuse_repeats(edits.inputs, "as an input");
  refuse_repeats(edits.outputs, "as an output");
  refuse_repeats(edits.renames, "to be renamed", first);
  refuse_repeats(edits.renames, "as a new name", second);
}

}  // namespace

void edit_interface(Model& model, const InterfaceEdits& edits,
                    const std::vector<std::string>& keep) {
  if (edits.empty()) return;
  Document& document = Access::document(model);
  check_names(edits);
  document.nodes_read = document.graph->node_count();
  reading(document.input, [&] {
    try {
      if (document.format->edit_interface == nullptr) {
        throw Error(fmt::format("the interface of a graph of dialect {} cannot be edited",
                                document.format->dialect));
      }
      document.format->edit_interface(document.graph, edits,
                                      {environment().op_table(document.format->dialect), keep});
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", document.input->name(), error.what()));
    }
    return true;
  });
}

std::unordered_set<std::string_view> value_names(const Model& model) {
  const Graph& graph = Access::graph(model);
  std::unordered_set<std::string_view> names;
  for (const NodeId node : graph.nodes(graph.main_region())) {
    for (const ValueId value : graph.outputs(node)) names.insert(graph.name(value));
  }
  names.erase("");
  return names;
}

}  // namespace regraft::api
