#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/name_index.h"
#include "formats/tf/model.h"

namespace regraft::tf {

/// A node that the writer adds only so that a name survives: it passes on `values`, or if there are
/// none, waits for `after`.
struct Alias {
  std::string_view name;
  std::vector<ValueId> values;
  NodeId after;
};

/// The names under which a changed body's nodes are written: valid, unique, and the file's own
/// wherever something may refer to them.
class Naming {
 public:
  /// `new_nodes` are the region's nodes that rules built. Throws `Error` if a name that is needed
  /// has nothing left to name.
  Naming(const Graph& graph, const Body& body, std::span<const NodeId> new_nodes);

  std::string_view of(NodeId node) const;
  const std::vector<Alias>& aliases() const { return aliases_; }
  /// The file's names that now name nothing, each with its node's new name; empty if it is gone.
  const std::unordered_map<std::string_view, std::string_view>& retired() const { return retired_; }
  /// The file's nodes that are still there, under another name.
  const std::vector<NodeId>& renamed() const { return renamed_; }

 private:
  std::string_view original_name(NodeId node) const;
  void hand_on(const Fetch& fetch);
  bool can_inherit(NodeId heir, std::span<const ValueId> values) const;
  std::string_view claim(std::string base);
  std::string invent(NodeId node) const;

  const Graph& graph_;
  const Body& body_;
  /// Only those that differ from the graph's.
  std::unordered_map<NodeId, std::string_view> names_;
  std::vector<Alias> aliases_;
  std::unordered_map<std::string_view, std::string_view> retired_;
  std::vector<NodeId> renamed_;
  /// The nodes that the result node waits for, by the file's node that each stands for.
  std::unordered_map<NodeId, NodeId> effects_;

  NameIndex taken_{0};
  std::deque<std::string> storage_;
  std::unordered_map<std::string, std::size_t> next_suffix_;
};

}  // namespace regraft::tf
