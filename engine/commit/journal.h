#pragma once

#include <variant>
#include <vector>

#include "engine/graph/graph_editor.h"

namespace regraft {

/// Changes to a graph that can be undone exactly, down to the order of every list.
class Journal {
 public:
  explicit Journal(Graph& graph) : graph_(graph), editor_(graph) {}

  /// Makes a draft live. One that is in no list yet goes before `before`, or else at the end.
  void place(NodeId draft, NodeId before);
  void revive(NodeId draft);
  void move(NodeId node, NodeId before);
  /// Leaves the operand absent.
  void detach(UseId use);
  /// As `detach` for a draft's operand, which is in no list.
  void clear(UseId use);
  void attach(UseId use, ValueId value);
  void add_control(NodeId source, NodeId target);
  void remove_control(ControlId edge);
  void set_attributes(NodeId node, Attributes attributes);
  /// For a value whose type was unknown.
  void declare_type(ValueId value, Type type);

  void undo();
  void forget();

 private:
  struct Placed {
    NodeId node;
  };
  struct Revived {
    NodeId node;
  };
  struct Moved {
    NodeId node;
    NodeId was_before;
  };
  struct Detached {
    UseId use;
    ValueId value;
    UseId was_before;
  };
  struct Cleared {
    UseId use;
    ValueId value;
  };
  struct Attached {
    UseId use;
  };
  struct ControlAdded {
    ControlId edge;
  };
  struct ControlRemoved {
    ControlId edge;
    ControlId was_before_at_source;
    ControlId was_before_at_target;
  };
  /// The old ones are the last of `old_attributes_`.
  struct AttributesSet {
    NodeId node;
  };
  struct TypeDeclared {
    ValueId value;
  };

  void undo(Placed change);
  void undo(Revived change);
  void undo(Moved change);
  void undo(Detached change);
  void undo(Cleared change);
  void undo(Attached change);
  void undo(ControlAdded change);
  void undo(ControlRemoved change);
  void undo(AttributesSet change);
  void undo(TypeDeclared change);

  const Graph& graph_;
  GraphEditor editor_;
  std::vector<std::variant<Placed, Revived, Moved, Detached, Cleared, Attached, ControlAdded,
                           ControlRemoved, AttributesSet, TypeDeclared>>
      changes_;
  std::vector<Attributes> old_attributes_;
};

}  // namespace regraft
