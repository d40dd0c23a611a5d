// Builds the graphs that a rule file's tests spell as expressions.

#include "engine/commit/committer.h"
#include "engine/program/session_state.h"
#include "engine/run/interpreter.h"
#include "engine/run/runner.h"

namespace regraft {
namespace {

class TestGraphBuilder {
 public:
  TestGraphBuilder(const Program& program, Graph& graph)
      : graph_(graph),
        editor_(graph),
        dialect_(GraphInternals(graph).dialect()),
        state_(graph, program.params),
        application_(state_, graph),
        committer_(graph, application_),
        interpreter_(application_) {}

  void build(const Test& test, const Expr& outputs) {
    interpreter_.begin_frame(test.slot_count);
    add_inputs(test);
    application_.begin(NodeId());
    interpreter_.execute(test.lets);
    const Datum result = interpreter_.evaluator().evaluate(outputs);

    std::vector<ValueId> values;
    for (const Datum& output : result.is(Datum::Kind::List) ? result.as_list() : List{result}) {
      if (output.is(Datum::Kind::Node) && graph_.outputs(output.as_node()).empty()) {
        // Not tied to the outputs, so that it equals a node that `do` has built.
        application_.keep(output.as_node());
      } else {
        values.push_back(detail::to_value(interpreter_.evaluator().caller(), output));
        application_.keep(graph_.producer(values.back()));
      }
    }
    commit();
    set_outputs(values);
  }

 private:
  void commit() {
    if (!committer_.commit()) application_.abandon();
  }

  void add_inputs(const Test& test) {
    for (std::size_t i = 0; i < test.inputs.size(); ++i) {
      const TestInput& input = test.inputs[i];
      application_.begin(NodeId());
      const NodeId node =
          application_.build_special(dialect_.parameter_node(input.name, input.type, i));
      application_.keep(node);
      commit();
      editor_.add_parameter(node);
      interpreter_.bindings().bind(input.slot, graph_.output(node));
    }
  }

  /// As in a rewritten graph, a value that cannot bear an output's name goes through an identity.
  void set_outputs(std::span<const ValueId> values) {
    const NodeId result = editor_.set_results(
        graph_.main_region(), std::vector<ValueId>(values.size()), dialect_.has_implicit_outputs());
    for (const UseId use : graph_.operands(result)) {
      ValueId value = values[graph_.position(use)];
      if (!dialect_.can_be_output(graph_, use, value)) {
        application_.begin(NodeId());
        value =
            graph_.output(application_.build({.op = dialect_.identity_op(), .operands = {value}}));
        application_.keep(graph_.producer(value));
        commit();
      }
      editor_.set_operand(use, value);
    }
  }

  const Graph& graph_;
  GraphEditor editor_;
  const Dialect& dialect_;
  SessionState state_;
  Application application_;
  Committer committer_;
  Interpreter interpreter_;
};

}  // namespace

void build_test_graph(const Program& program, const Test& test, const Expr& outputs, Graph& graph) {
  GraphEditor(graph).set_op_table(program.ops);
  try {
    at_place(outputs.span, [&] { TestGraphBuilder(program, graph).build(test, outputs); });
  } catch (const Skip& skip) {
    throw SourceError(outputs.span, skip.what());
  }
}

}  // namespace regraft
