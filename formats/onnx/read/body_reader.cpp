#include "formats/onnx/read/body_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/graph/graph_editor.h"
#include "formats/onnx/proto/tensors.h"
#include "formats/onnx/read/scope.h"
#include "formats/onnx/stated_types.h"
#include "regraft/error.h"
#include "regraft/graph.h"
#include "regraft/limits.h"

namespace regraft::onnx {
namespace {

/// The fields of a `GraphProto` or `FunctionProto` by role. Nodes and `value_info` may number
/// millions, so only the stretch of bytes in which they lie is noted.
struct Layout {
  Layout(const Body& body, const Input& input)
      : node_tag(body.is_function ? std::uint32_t{FunctionField::Node} : GraphField::Node),
        value_info_tag(body.is_function ? std::uint32_t{FunctionField::ValueInfo}
                                        : GraphField::ValueInfo) {
    for (const Field& field : Fields(body.source)) {
      input.pass_over(field.whole());
      if (field.tag() == node_tag) {
        extend(nodes, field);
        ++node_count;
      } else if (field.tag() == value_info_tag) {
        extend(value_infos, field);
      } else if (body.is_function) {
        if (field.tag() == FunctionField::Input) inputs.push_back({field.bytes(), {}});
        if (field.tag() == FunctionField::Output) outputs.push_back({field.bytes(), {}});
      } else {
        add_graph_field(field);
      }
    }
  }

  std::uint32_t node_tag;
  std::uint32_t value_info_tag;
  std::string_view nodes;
  std::size_t node_count = 0;
  std::string_view value_infos;
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
  /// Whole fields, dense and sparse.
  std::vector<std::string_view> initializers;
  /// The names that quantisation annotations mention.
  std::vector<std::string_view> annotated;

 private:
  static void extend(std::string_view& stretch, const Field& field) {
    stretch = {stretch.empty() ? field.whole().begin() : stretch.begin(), field.whole().end()};
  }

  void add_graph_field(const Field& field) {
    switch (field.tag()) {
      case GraphField::Input: inputs.push_back(ValueInfo::parse(field.bytes())); break;
      case GraphField::Output: outputs.push_back(ValueInfo::parse(field.bytes())); break;
      case GraphField::Initializer:
      case GraphField::SparseInitializer: initializers.push_back(field.whole()); break;
      case GraphField::Quantization:
        for (const Field& part : Fields(field.bytes())) {
          if (part.tag() == QuantizationField::TensorName) annotated.push_back(part.bytes());
          if (part.tag() == QuantizationField::Parameter) {
            annotated.push_back(MapEntry(part.bytes()).value);
          }
        }
        break;
      default: break;
    }
  }
};

/// Reads one graph or function, and then its subgraphs.
class BodyReader {
 public:
  BodyReader(Graph& graph, Model& model, StatedTypes& types, RegionId region,
             const OutsideUses& outside, BodyReader* outer)
      : graph_(graph),
        editor_(graph),
        model_(model),
        types_(types),
        region_(region),
        outside_(outside),
        outer_(outer),
        depth_(outer == nullptr ? 0 : outer->depth_ + 1),
        is_in_main_(outer == nullptr ? is_main() : outer->is_in_main_),
        layout_(body(), *model.input),
        scope_(graph, outer == nullptr ? nullptr : &outer->scope_, expected_values()) {}

  void read() {
    if (depth_ > limits::kNesting) {
      throw Error(fmt::format("subgraphs are nested more than {} deep", limits::kNesting));
    }
    if (is_main()) editor_.reserve(expected_values(), expected_values(), 2 * layout_.node_count);
    read_initializers();
    read_inputs();
    read_nodes();
    resolve_forward_reads();
    read_results();
    read_value_infos();
    for (const Subgraph& subgraph : subgraphs_) read_subgraph(subgraph);
    if (is_out_of_order_) editor_.sort(region_);
    for (const ValueId result : body().results) {
      body().is_result_read.push_back(is_read(graph_, result));
    }
  }

 private:
  struct Subgraph {
    NodeId owner;
    Symbol attribute;
    std::string_view source;
  };
  struct ForwardRead {
    UseId use;
    std::string_view name;
  };

  /// The reference lasts until another region is added.
  Body& body() { return model_.bodies[region_.index()]; }
  bool is_main() const { return region_ == graph_.main_region(); }
  std::size_t expected_values() const {
    return layout_.node_count + layout_.initializers.size() + layout_.inputs.size();
  }

  void define(ValueId value, std::string_view name) {
    if (name.empty()) return;
    editor_.set_name(value, name);
    if (!scope_.define(value)) redefine(value);
    if (outer_ != nullptr && scope_.find_outer(name)) model_.shadowing.push_back(value);
  }

  /// Of two constants with one name, onnxruntime takes the later, also for the reads before it.
  void redefine(ValueId value) {
    const ValueId earlier = scope_.redefine(value);
    for (const ValueId twin : {earlier, value}) {
      const Symbol op = graph_.op(graph_.producer(twin));
      if (op != kInitializerOp && op != kConstantOp) {
        throw Error(fmt::format("'{}' is defined twice", graph_.name(value)));
      }
    }
    while (const UseId use = graph_.uses(earlier).front()) {
      editor_.set_operand(use, value);
      is_out_of_order_ = true;
    }
    model_.shadowing.push_back(earlier);
  }

  ValueId add_hidden(Symbol op, std::string_view name, std::string_view source) {
    const ValueId value =
        graph_.output(editor_.add_node(region_, {.op = op, .source = source, .hidden = true}));
    define(value, name);
    return value;
  }

  /// As `Scope::find`, and notes if a subgraph reads what stands after its owner.
  ValueId resolve(std::string_view name) {
    if (const ValueId local = scope_.find_local(name)) return local;
    for (BodyReader* inner = this; inner->outer_ != nullptr; inner = inner->outer_) {
      if (const ValueId value = inner->outer_->scope_.find_local(name)) {
        inner->outer_->is_out_of_order_ |=
            !graph_.precedes(graph_.producer(value), graph_.owner(inner->region_));
        return value;
      }
    }
    return {};
  }

  void read_initializers() {
    std::unordered_set<std::string_view> overridable;
    if (!model_.lists_initializers() && !layout_.initializers.empty()) {
      for (const ValueInfo& input : layout_.inputs) overridable.insert(input.name);
    }
    for (const std::string_view source : layout_.initializers) {
      model_.input->pass_over(source);
      const Field field(source);
      const bool is_dense = field.tag() == GraphField::Initializer;
      locate_tensors(is_dense ? Holder::Tensor : Holder::SparseTensor, field.bytes(),
                     model_.external);
      const std::string_view tensor =
          is_dense ? field.bytes() : find_bytes(field.bytes(), SparseField::Values);
      // A copy, so that looking at names never touches the pages of weights.
      const std::string_view name = editor_.store(find_bytes(tensor, TensorField::Name));
      const bool is_overridable = overridable.contains(name);
      const bool is_assigned = outside_.assigned.contains(name);
      const ValueId value =
          add_hidden(is_overridable || is_assigned ? kInputOp : kInitializerOp, name, source);
      if (is_assigned && !is_overridable) editor_.add_parameter(graph_.producer(value));
    }
  }

  void read_inputs() {
    const std::size_t first_input = graph_.value_limit();
    for (const ValueInfo& input : layout_.inputs) {
      ValueId value = scope_.find_local(input.name);
      const bool has_default = value && value.index() < first_input;
      if (!has_default) value = add_hidden(kInputOp, input.name, {});
      body().inputs.push_back(value);
      if (!is_main()) body().stated_inputs.push_back(decode_type(input.type));
      const NodeId node = graph_.producer(value);
      if (graph_.op(node) != kInputOp) continue;
      if (graph_.is_parameter(node)) throw Error(fmt::format("'{}' is defined twice", input.name));
      editor_.add_parameter(node);
    }
    if (is_main()) types_.state_model_inputs(body().inputs, layout_.inputs);
  }

  void read_nodes() {
    constexpr std::size_t kLookAhead = 8;
    const Fields fields(layout_.nodes);
    auto ahead = fields.begin();
    for (std::size_t i = 0; i < kLookAhead && ahead != Fields::end(); ++i) ++ahead;
    for (const Field& field : fields) {
      if (ahead != Fields::end()) {
        if ((*ahead).is(layout_.node_tag)) expect_first_output((*ahead).bytes());
        ++ahead;
      }
      if (field.tag() == layout_.node_tag) read_node(field.bytes());
    }
  }

  void expect_first_output(std::string_view node) const {
    for (const Field& field : Fields(node)) {
      if (field.is(NodeField::Output)) return scope_.expect(field.bytes());
    }
  }

  void read_node(std::string_view source) {
    model_.input->pass_over(source);
    input_names_.clear();
    output_names_.clear();
    const std::size_t first_subgraph = subgraphs_.size();
    NodeInit init{.source = source};
    OpName op;
    for (const Field& field : Fields(source)) {
      switch (field.tag()) {
        case NodeField::Input: input_names_.push_back(field.bytes()); break;
        case NodeField::Output: output_names_.push_back(field.bytes()); break;
        case NodeField::Name: init.name = field.bytes(); break;
        case NodeField::OpType: op.type = field.bytes(); break;
        case NodeField::Domain: op.domain = field.bytes(); break;
        case NodeField::Overload: op.overload = field.bytes(); break;
        case NodeField::Attribute: scan_attribute(field.bytes()); break;
        default: break;
      }
    }
    init.op = op.symbol();
    init.operand_count = input_names_.size();
    init.output_count = output_names_.size();
    const NodeId node = editor_.add_node(region_, init);

    for (std::size_t i = 0; i < input_names_.size(); ++i) {
      if (input_names_[i].empty()) continue;
      const UseId use = graph_.operands(node)[i];
      if (const ValueId value = resolve(input_names_[i])) {
        editor_.set_operand(use, value);
      } else {
        forward_reads_.push_back({use, input_names_[i]});
      }
    }
    for (std::size_t i = 0; i < output_names_.size(); ++i) {
      define(graph_.output(node, i), output_names_[i]);
    }
    for (std::size_t i = first_subgraph; i < subgraphs_.size(); ++i) subgraphs_[i].owner = node;
    if (!model_.functions.empty()) link_function(node);
  }

  /// Notes an attribute's subgraphs and checks its tensors. The rest is decoded on demand.
  void scan_attribute(std::string_view attribute) {
    for (const Field& field : Fields(attribute)) {
      if (field.tag() == AttributeField::Ints || field.tag() == AttributeField::Name) continue;
      const auto holder = inner_holder(Holder::Attribute, field.tag());
      if (holder == Holder::Graph) {
        const Symbol name(find_bytes(attribute, AttributeField::Name));
        subgraphs_.push_back({.attribute = name, .source = field.bytes()});
      } else if (holder) {
        locate_tensors(*holder, field.bytes(), model_.external);
      }
    }
  }

  void link_function(NodeId node) {
    static const Symbol by_op("op");
    const RegionId function = graph_.find_function(graph_.op(node).str());
    // Runtimes prefer their own kernel to a function of the same name.
    if (function && graph_.op_info(graph_.op(node)) == nullptr) {
      editor_.add_call(node, by_op, function);
    }
  }

  void resolve_forward_reads() {
    for (const auto& [use, name] : forward_reads_) {
      const ValueId value = scope_.find_local(name);
      if (!value) {
        throw Error(fmt::format("node '{}' reads '{}', which nothing defines",
                                graph_.label(graph_.user(use)), name));
      }
      editor_.set_operand(use, value);
      is_out_of_order_ = true;
    }
  }

  void read_results() {
    std::vector<ValueId> results;
    for (const ValueInfo& output : layout_.outputs) {
      const ValueId value = resolve(output.name);
      if (!value) {
        throw Error(
            fmt::format("nothing defines output '{}' of '{}'", output.name, graph_.name(region_)));
      }
      body().stated_results.push_back(state(value, output.type));
      results.push_back(value);
    }
    if (is_main()) add_outside_uses(results);
    editor_.set_results(region_, results);
    body().results = std::move(results);
  }

  /// A value that is wanted by name is treated as one more output.
  void add_outside_uses(std::vector<ValueId>& results) const {
    std::unordered_set<ValueId> listed(results.begin(), results.end());
    const auto add = [&](ValueId value) {
      if (value && !graph_.name(value).empty() && listed.insert(value).second) {
        results.push_back(value);
      }
    };
    for (const std::string_view name : outside_.read) add(scope_.find_local(name));
    for (const std::string_view name : layout_.annotated) add(scope_.find_local(name));
    for (const std::string& name : outside_.kept) {
      if (const ValueId value = scope_.find_local(name)) {
        add(value);
        continue;
      }
      const auto nodes = graph_.nodes(region_);
      const auto found =
          std::ranges::find_if(nodes, [&](NodeId node) { return graph_.name(node) == name; });
      if (found == nodes.end()) {
        throw Error(fmt::format("cannot keep '{}': no value or node has that name", name));
      }
      for (const ValueId value : graph_.outputs(*found)) add(value);
    }
  }

  void read_value_infos() {
    std::vector<Description>& descriptions = body().descriptions;
    ValueId value;
    for (const Field& field : Fields(layout_.value_infos)) {
      if (field.tag() != layout_.value_info_tag) continue;
      const ValueInfo info = ValueInfo::parse(field.bytes());
      // Entries mostly come in the order of the nodes, which saves a lookup.
      const ValueId next(value ? value.index() + 1 : graph_.value_limit());
      const bool is_next = next.index() < graph_.value_limit() && graph_.name(next) == info.name;
      const bool is_local = is_next && graph_.region(graph_.producer(next)) == region_;
      value = is_local ? next : scope_.find(info.name);
      descriptions.push_back({value, value ? state(value, info.type) : Type()});
    }
  }

  /// Notes as much of a stated type as is believed, and gives all of it.
  Type state(ValueId value, std::string_view type_proto) {
    const StatedTypes::Statement& stated = types_.decode(type_proto);
    // What a subgraph says of an outer value may hold only where that subgraph runs, and what a
    // function says, only for some of its calls.
    if (is_in_main_ && graph_.region(graph_.producer(value)) == region_) {
      types_.state_elements(value, stated);
    }
    return stated.whole;
  }

  void read_subgraph(const Subgraph& subgraph) {
    const RegionId region = add_graph(graph_, model_, subgraph.source);
    editor_.nest(subgraph.owner, subgraph.attribute, region);
    BodyReader(graph_, model_, types_, region, {}, this).read();
  }

  Graph& graph_;
  GraphEditor editor_;
  Model& model_;
  StatedTypes& types_;
  RegionId region_;
  const OutsideUses& outside_;
  BodyReader* outer_;
  std::size_t depth_;
  bool is_in_main_;
  Layout layout_;
  Scope scope_;
  std::vector<std::string_view> input_names_;
  std::vector<std::string_view> output_names_;
  std::vector<ForwardRead> forward_reads_;
  std::vector<Subgraph> subgraphs_;
  bool is_out_of_order_ = false;
};

}  // namespace

RegionId add_graph(Graph& graph, Model& model, std::string_view graph_proto) {
  std::string_view name;
  for (const Field& field : Fields(graph_proto)) {
    model.input->pass_over(field.whole());
    if (field.tag() != GraphField::Name) continue;
    name = field.bytes();
    break;
  }
  model.bodies.push_back({.source = graph_proto});
  return GraphEditor(graph).add_region(name);
}

std::exception_ptr read_bodies(Graph& graph, Model& model, const OutsideUses& outside) {
  StatedTypes types(model);
  BodyReader(graph, model, types, graph.main_region(), outside, nullptr).read();
  std::exception_ptr fault;
  for (const RegionId function : model.functions) {
    if (model.bodies[function.index()].is_opaque) continue;
    try {
      BodyReader(graph, model, types, function, {}, nullptr).read();
    } catch (const Error&) {
      if (!fault) fault = std::current_exception();
    }
  }
  return fault;
}

}  // namespace regraft::onnx
