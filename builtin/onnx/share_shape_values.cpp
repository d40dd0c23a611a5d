// Value numbering over symbolic dims. Exporters read a dim afresh from whichever tensor is at hand,
// so nodes that CSE sees as different often give the same numbers.
#include <algorithm>
#include <unordered_map>

#include "builtin/onnx/input_dims.h"
#include "builtin/onnx/passes.h"
#include "ops/onnx/kernels/operation.h"
#include "regraft/hash.h"

namespace regraft::builtin::onnx {
namespace {

/// What a value holds, and the region in which it does.
struct Content {
  RegionId region;
  Type type;
  Datum elements;

  friend bool operator==(const Content&, const Content&) = default;
};

struct ContentHash {
  std::size_t operator()(const Content& content) const {
    return mix(mix(content.elements.hash(), content.type.id()), content.region.index());
  }
};

using ValueTable = std::unordered_map<Content, ValueId, ContentHash>;

Type vector_type(DType dtype, std::int64_t length) { return Type::tensor(dtype, {&length, 1}); }

class Sharer {
 public:
  explicit Sharer(Pass& pass) : pass_(pass), graph_(pass.graph()), input_dims_(graph_) {}

  void visit(NodeId node) {
    static const Symbol shape_op("Shape");
    if (graph_.outputs(node).size() != 1 ||
        regraft::onnx::kernels::find_kernel(graph_.op(node)) == nullptr)
      return;
    ValueId value = graph_.output(node);
    const Datum elements = shape_value(graph_, value);
    if (elements.is_none() || std::ranges::any_of(elements.as_list(), &Datum::is_unknown) ||
        std::ranges::all_of(elements.as_list(), &Datum::is_number)) {
      return;
    }
    const Content content{graph_.region(node), graph_.type(value), elements};
    if (const ValueId earlier = find_before(node, values_, content.type, elements)) {
      rewrite(node, [&](Rewriter& /*rewriter*/) { return earlier; });
      return;
    }
    if (const ValueId read = read_from_inputs(node, content)) {
      value = read;
    } else if (graph_.op(node) == shape_op) {
      note_source(node, elements.as_list());
    } else if (const ValueId gathered = gather_from_source(node, content)) {
      value = gathered;
    } else if (is_roundabout(node)) {
      if (const ValueId joined = join_elements(node, content)) value = joined;
    }
    values_.insert_or_assign(content, value);
  }

 private:
  /// Whether the node ends one of the detours that exporters take to a vector of dims: the test for
  /// -1 before an Expand, or the reordering of pads in a matrix.
  bool is_roundabout(NodeId node) const {
    static const Symbol where_op("Where");
    static const Symbol reshape_op("Reshape");
    const ValueId operand = graph_.operand(node, 0);
    return graph_.op(node) == where_op ||
           (graph_.op(node) == reshape_op && operand && graph_.type(operand).dims().size() > 1);
  }

  /// An entry of the table that `node` can read.
  ValueId find_before(NodeId node, const ValueTable& table, Type type, const Datum& key) const {
    for (NodeId place = node; place; place = graph_.owner(graph_.region(place))) {
      const auto found = table.find({graph_.region(place), type, key});
      if (found == table.end()) continue;
      const NodeId producer = graph_.producer(found->second);
      if (graph_.is_live(producer) && graph_.precedes(producer, place)) return found->second;
    }
    return {};
  }

  void note_source(NodeId shape, const List& dims) {
    for (const Datum& dim : dims) {
      if (dim.is_number() || find_before(shape, sources_, {}, dim)) continue;
      if (input_dims_.are_better_than(shape, dim)) continue;
      sources_.insert_or_assign({graph_.region(shape), {}, dim}, graph_.output(shape));
    }
  }

  /// Computes a single dim from the model's inputs, if the node reads it from a poor source.
  ValueId read_from_inputs(NodeId node, const Content& content) {
    static const Symbol shape_op("Shape");
    const List& wanted = content.elements.as_list();
    if (wanted.size() != 1 || content.type.dtype() != DType::I64) return {};
    const NodeId shape =
        graph_.op(node) == shape_op ? node : graph_.producer(graph_.operand(node, 0));
    if (graph_.op(shape) != shape_op || !input_dims_.are_better_than(shape, wanted[0]) ||
        find_before(node, sources_, {}, wanted[0])) {
      return {};
    }
    return rewrite(node, [&](Rewriter& rewriter) {
      return input_dims_.read(rewriter, wanted[0], content.type.dims().size());
    });
  }

  /// Reads the elements straight from the first Shape that has them all.
  ValueId gather_from_source(NodeId node, const Content& content) {
    const List& wanted = content.elements.as_list();
    const ValueId source =
        find_before(node, sources_, {}, *std::ranges::find_if_not(wanted, &Datum::is_number));
    if (!source || source == graph_.operand(node, 0) || content.type.dtype() != DType::I64)
      return {};
    const Datum held = shape_value(graph_, source);
    std::vector<std::int64_t> positions;
    for (const Datum& element : wanted) {
      const auto found = std::ranges::find(held.as_list(), element);
      if (found == held.as_list().end()) return {};
      positions.push_back(found - held.as_list().begin());
    }
    return rewrite(node, [&](Rewriter& rewriter) {
      const Tensor::Shape shape(content.type.dims().size(), std::ssize(positions));
      const ValueId indices = rewriter.constant(Tensor::from_ints(DType::I64, shape, positions));
      return graph_.output(rewriter.build({.op = Symbol("Gather"), .operands = {source, indices}}));
    });
  }

  /// Concatenates the elements, if each dynamic one is at hand.
  ValueId join_elements(NodeId node, const Content& content) {
    const DType dtype = content.type.dtype();
    const List& elements = content.elements.as_list();
    if (content.type.dims().empty()) return {};
    std::vector<ValueId> parts(elements.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (elements[i].is_number()) continue;
      parts[i] = find_before(node, values_, vector_type(dtype, 1), List{elements[i]});
      if (!parts[i]) return {};
    }
    return rewrite(node, [&](Rewriter& rewriter) {
      for (std::size_t i = 0; i < parts.size(); ++i) {
        if (parts[i]) continue;
        const std::int64_t number = elements[i].as_int();
        parts[i] = rewriter.constant(Tensor::from_ints(dtype, {1}, {&number, 1}));
      }
      return graph_.output(rewriter.build(
          {.op = Symbol("Concat"), .operands = parts, .attributes = {{Symbol("axis"), 0}}}));
    });
  }

  /// Replaces the node by the value that `make` gives. Absent if the engine refuses.
  template <class Make>
  ValueId rewrite(NodeId node, Make make) {
    ValueId value;
    const bool is_done = pass_.apply(node, [&](Rewriter& rewriter) {
      value = make(rewriter);
      rewriter.rewrite({&value, 1});
    });
    return is_done ? value : ValueId();
  }

  Pass& pass_;
  const Graph& graph_;
  InputDims input_dims_;
  /// The first value with each content.
  ValueTable values_;
  /// The first Shape that gives each dynamic dim.
  ValueTable sources_;
};

}  // namespace

void share_shape_values(Pass& pass) {
  Sharer sharer(pass);
  for_each_op(pass.graph(), [&](NodeId node) { sharer.visit(node); });
}

}  // namespace regraft::builtin::onnx
