#include "formats/hlo/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <utility>

#include "engine/graph/graph_editor.h"
#include "engine/graph/op_table.h"
#include "engine/support/scoped.h"
#include "engine/support/source.h"
#include "formats/hlo/dialect.h"
#include "formats/hlo/inference/inference.h"
#include "formats/hlo/other_forms.h"
#include "formats/hlo/syntax/attributes.h"
#include "formats/hlo/syntax/opcodes.h"
#include "formats/hlo/syntax/shapes.h"
#include "formats/name_index.h"
#include "regraft/error.h"
#include "regraft/graph.h"

namespace regraft::hlo {
namespace {

/// Guesses that spare most of the arenas' growth. Pages that stay unused cost nothing.
constexpr std::size_t kBytesPerInstruction = 100;
constexpr std::size_t kTypicalComputation = 15;

struct Op {
  Symbol name;
  std::size_t min_operands = 0;
  std::size_t max_operands = SIZE_MAX;
};

struct Parameter {
  std::int64_t number;
  std::string_view text;
  NodeId node;
};

/// A computation that is being read.
struct Scope {
  RegionId region;
  NameIndex names{kTypicalComputation};
  /// By the numbers of their names.
  boost::container::small_vector<NodeId, kTypicalComputation> nodes;
  std::vector<Parameter> parameters;
  /// What the instruction that is being read holds so far.
  Nest nest;
  /// Whether an operand that is not defined is a new parameter.
  bool implies_parameters = false;
};

class Reader {
 public:
  Reader(Graph& graph, Module& module)
      : graph_(graph), editor_(graph), module_(module), scanner_(module.scan(module.text)) {}

  void read() {
    const std::size_t guess = module_.text.size() / kBytesPerInstruction;
    editor_.reserve(guess, guess, 2 * guess);
    const bool has_header = Scanner(scanner_).accept_word("HloModule");
    read_prologue();
    RegionId last = !has_header && (at_definition(scanner_) || at_shape(scanner_))
                        ? read_lone_instruction()
                        : read_computation();
    while (!Scanner(scanner_).at_end()) last = read_computation();
    scanner_.next();
    module_.epilogue = take();

    editor_.set_main_region(entry_ ? entry_ : last);
  }

 private:
  /// The text that has been read since the last call.
  std::string_view take() { return scanner_.since(std::exchange(taken_, scanner_.position())); }
  std::string_view take_line() {
    scanner_.finish_line();
    return take();
  }

  void read_prologue() {
    if (scanner_.accept_word("HloModule")) {
      scanner_.name("the module's name");
      read_settings(scanner_, module_.settings);
    }
    for (const std::string_view table :
         {"FileNames", "FunctionNames", "FileLocations", "StackFrames"}) {
      if (!scanner_.accept_word(table)) continue;
      while (is_digit(scanner_.peek())) {
        scanner_.count("a row's number");
        table.ends_with("Names") ? scanner_.string() : scanner_.bracketed();
      }
    }
    module_.prologue = take_line();
  }

  RegionId read_computation() {
    Computation computation;
    const char* const start = scanner_.next();
    const bool is_entry = scanner_.accept_word("ENTRY");
    if (is_entry && entry_) {
      scanner_.fail(scanner_.since(start),
                    fmt::format("a second ENTRY; the first is '{}'", graph_.name(entry_)));
    }
    computation.has_percent = scanner_.peek() == '%';
    const std::string_view name = scanner_.name("a computation");
    if (computations_.find(name)) {
      scanner_.fail(name, fmt::format("computation '{}' is defined twice", name));
    }
    computation.head = take();
    if (scanner_.accept('(')) read_signature();
    computation.signature = take();

    const RegionId region = add_region(name);
    read_body(region, computation, instruction_);
    std::vector<AttributeText> settings;
    read_settings(scanner_, settings);
    computation.tail = take_line();

    if (is_entry) entry_ = region;
    computations_.insert(name);
    named_regions_.push_back(region);
    module_.computations[region.index()] = computation;
    return region;
  }

  RegionId add_region(std::string_view name) {
    const RegionId region = editor_.add_region(name);
    editor_.declare_function(region);
    module_.computations.emplace_back();
    return region;
  }

  /// It gets a name that the file does not hold, for when a rewrite moves it out of its attribute.
  RegionId read_inline_computation(std::string_view body) {
    if (inline_stem_.empty()) {
      inline_stem_ = "inline.";
      for (std::size_t i = 0; module_.text.find(inline_stem_) != std::string_view::npos; ++i) {
        inline_stem_ = fmt::format("inline{}.", i);
      }
    }
    const RegionId region =
        add_region(editor_.store(inline_stem_ + std::to_string(module_.computations.size())));
    module_.inline_computations.emplace(body.data(), region);

    const Scoped within(scanner_, module_.scan(body));
    const Scoped from_its_start(taken_, body.data());
    Computation computation{.is_inline = true};
    InstructionText instruction;
    read_body(region, computation, instruction);
    computation.tail = take();
    module_.computations[region.index()] = computation;
    return region;
  }

  RegionId read_lone_instruction() {
    module_.is_lone_instruction = true;
    Scope scope{.region = add_region("main"), .implies_parameters = true};
    instruction_.read(scanner_);
    const NodeId root = add_definition(instruction_, scope);
    if (!Scanner(scanner_).at_end()) {
      scanner_.fail_expected("the end of the text, or a computation around its instructions");
    }
    finish(scope, root);
    module_.computations[scope.region.index()].root = root;
    return scope.region;
  }

  void read_signature() {
    if (scanner_.peek() != ')') {
      do {
        scanner_.name("a parameter's name");
        scanner_.accept(':');
        read_shape(scanner_);
      } while (scanner_.accept(','));
    }
    scanner_.expect(')');
    if (!scanner_.accept("->")) scanner_.fail_expected("'->' and the result's shape");
    read_shape(scanner_);
  }

  /// `instruction` is storage for each in turn.
  void read_body(RegionId region, Computation& computation, InstructionText& instruction) {
    scanner_.expect('{');
    computation.opening = take_line();
    Scope scope{.region = region};
    while (!scanner_.accept('}')) {
      if (Scanner(scanner_).at_end()) {
        scanner_.fail_expected(fmt::format("'}}' to close '{}'", graph_.name(region)));
      }
      instruction.read_definition(scanner_, &shapes_);
      const NodeId node = add_definition(instruction, scope);
      if (instruction.is_root && computation.has_root_keyword) {
        scanner_.fail(instruction.text.substr(0, 4), fmt::format("a second ROOT; the first is '{}'",
                                                                 graph_.name(computation.root)));
      }
      if (!computation.has_root_keyword) computation.root = node;
      computation.has_root_keyword |= instruction.is_root;
    }
    if (!computation.root) {
      scanner_.fail(graph_.name(region), "a computation needs at least one instruction");
    }
    finish(scope, computation.root);
  }

  void finish(Scope& scope, NodeId root) {
    add_parameters(scope.parameters);
    const ValueId result = graph_.output(root);
    editor_.set_results(scope.region, {&result, 1});
  }

  NodeId add_definition(const InstructionText& instruction, Scope& scope) {
    const NodeId node = add_instruction(instruction, take_line(), scope);
    if (!instruction.name.empty()) define(instruction.name, node, scope);
    if (!scope.nest.operands.empty() || !scope.nest.computations.empty()) {
      scope.nest.outer = node;
      module_.nests.push_back(std::exchange(scope.nest, {}));
    }
    return node;
  }

  void define(std::string_view name, NodeId node, Scope& scope) const {
    if (!scope.names.insert(name)) {
      scanner_.fail(name,
                    fmt::format("'{}' is defined twice in '{}'", name, graph_.name(scope.region)));
    }
    scope.nodes.push_back(node);
  }

  // The scanner has bounded the nesting of brackets, and so the recursion through operands and
  // inline computations.
  NodeId add_instruction(const InstructionText& instruction, std::string_view source,
                         Scope& scope) {
    const Symbol op = checked_op(instruction);
    boost::container::small_vector<ValueId, 8> operands;
    for (const OperandText& operand : instruction.operands) {
      operands.push_back(graph_.output(resolve(operand, scope)));
    }
    const NodeId node = editor_.add_node(
        scope.region,
        {.op = op, .operand_count = operands.size(), .name = instruction.name, .source = source});
    for (std::size_t i = 0; i < operands.size(); ++i) {
      editor_.set_operand(graph_.operands(node)[i], operands[i]);
    }
    for (const AttributeText& attribute : instruction.attributes) add_edges(node, attribute, scope);
    editor_.declare_type(graph_.output(node), instruction.shape.empty()
                                                  ? inferred_type(node, instruction)
                                                  : instruction.type);
    if (instruction.opcode == "parameter") {
      scope.parameters.push_back(read_parameter(node, instruction.payload));
    }
    return node;
  }

  Type inferred_type(NodeId node, const InstructionText& instruction) const {
    Type type;
    try {
      if (instruction.opcode == "broadcast") {
        type = infer_broadcast(graph_, node);
      } else if (payload_key(instruction.opcode).empty()) {
        type = infer_type(graph_, node);
      }
    } catch (const std::runtime_error& fault) {
      scanner_.fail(instruction.opcode, fmt::format("cannot infer the shape: {}", fault.what()));
    }
    if (type.is_unknown()) {
      scanner_.fail(
          instruction.opcode,
          fmt::format("expected a shape, since that of {} cannot be inferred", instruction.opcode));
    }
    return type;
  }

  Symbol checked_op(const InstructionText& instruction) {
    Op& op = ops_[instruction.opcode];
    if (op.name.empty()) {
      op.name = op_of(instruction.opcode);
      if (const OpInfo* const info = graph_.op_info(op.name)) {
        op.min_operands = info->min_operands();
        op.max_operands = info->max_operands();
      }
    }
    const std::size_t count = instruction.operands.size();
    if (count < op.min_operands || count > op.max_operands) {
      scanner_.fail(instruction.opcode,
                    fmt::format("{} takes {}{} operand{}, not {}", instruction.opcode,
                                op.min_operands < op.max_operands ? "at least " : "",
                                op.min_operands, op.min_operands == 1 ? "" : "s", count));
    }
    return op.name;
  }

  NodeId resolve(const OperandText& operand, Scope& scope) {
    if (!operand.instruction.empty()) return add_nested(operand.instruction, scope);
    if (scope.implies_parameters && !scope.names.find(operand.name)) {
      return add_implied_parameter(operand, scope);
    }
    if (operand.name.empty()) scanner_.fail(operand.name, "expected a name after this shape");
    const NodeId node = find_instruction(scope, operand.name);
    if (operand.type.is_unknown()) return node;
    const Type defined = graph_.type(graph_.output(node));
    if (!are_compatible(operand.type, defined)) {
      scanner_.fail(operand.name, fmt::format("'{}' is defined as {}, not {}", operand.name,
                                              shape_text(defined, Layouts::Omit),
                                              shape_text(operand.type, Layouts::Omit)));
    }
    return node;
  }

  NodeId add_nested(std::string_view text, Scope& scope) {
    Scanner scanner = module_.scan(text);
    InstructionText nested;
    nested.read(scanner);
    if (scope.implies_parameters && !nested.shape.empty() && !scope.names.find(nested.opcode)) {
      // XLA first takes the shape and the opcode for an operand, and keeps that parameter.
      add_implied_parameter({nested.opcode, nested.type}, scope);
    }
    const NodeId node = add_instruction(nested, text, scope);
    scope.nest.operands.push_back(node);
    return node;
  }

  NodeId add_implied_parameter(const OperandText& operand, Scope& scope) {
    if (operand.type.is_unknown()) {
      scanner_.fail(operand.name, "an operand of a lone instruction needs its shape");
    }
    const std::int64_t number = std::ssize(scope.parameters);
    const NodeId node =
        editor_.add_node(scope.region, {.op = op_of("parameter"), .name = operand.name});
    editor_.set_attributes(node, {{Symbol(kParameterNumber), number}});
    editor_.declare_type(graph_.output(node), operand.type);
    if (!operand.name.empty()) define(operand.name, node, scope);
    scope.parameters.push_back({number, operand.name, node});
    return node;
  }

  void add_edges(NodeId node, const AttributeText& attribute, Scope& scope) {
    if (attribute.key == kControlPredecessors) {
      for (const std::string_view name : read_references(module_.scan(attribute.value))) {
        editor_.add_control(find_instruction(scope, name), node);
      }
      return;
    }
    const Syntax syntax = syntax_of(attribute.key);
    if (syntax != Syntax::Computation && syntax != Syntax::Computations) return;
    const std::vector<std::string_view> callees = read_references(module_.scan(attribute.value));
    if (syntax == Syntax::Computation && callees.size() != 1) {
      scanner_.fail(attribute.value, "expected one computation's name");
    }
    for (const std::string_view callee : callees) {
      const RegionId region = is_body(callee)
                                  ? read_inline_computation(callee)
                                  : named_regions_[look_up(computations_, callee, "computation")];
      if (is_body(callee)) scope.nest.computations.push_back(region);
      editor_.add_call(node, Symbol(attribute.key), region);
    }
  }

  NodeId find_instruction(const Scope& scope, std::string_view name) const {
    return scope.nodes[look_up(scope.names, name, "instruction")];
  }

  std::size_t look_up(const NameIndex& known, std::string_view name, std::string_view what) const {
    if (const auto number = known.find(name)) return *number;
    scanner_.fail(name, fmt::format("no {} '{}' is defined before this{}", what, name,
                                    suggest(name, known.names())));
  }

  Parameter read_parameter(NodeId node, std::string_view payload) const {
    Scanner scanner = module_.scan(payload);
    const std::string_view text = scanner.chunk();
    if (text.empty() || !scanner.at_end() || !std::ranges::all_of(text, is_digit)) {
      scanner.fail(payload, "expected the parameter's number");
    }
    return {module_.scan(text).count("the parameter's number"), text, node};
  }

  void add_parameters(std::vector<Parameter>& parameters) {
    std::ranges::stable_sort(parameters, {}, &Parameter::number);
    std::int64_t next = 0;
    for (const Parameter& parameter : parameters) {
      if (parameter.number != next) {
        scanner_.fail(parameter.text,
                      parameter.number < next
                          ? fmt::format("parameter {} is defined twice", parameter.number)
                          : fmt::format("parameter {} is missing", next));
      }
      editor_.add_parameter(parameter.node);
      ++next;
    }
  }

  Graph& graph_;
  GraphEditor editor_;
  Module& module_;
  Scanner scanner_;
  const char* taken_ = scanner_.position();
  InstructionText instruction_;
  ShapeCache shapes_;
  std::unordered_map<std::string_view, Op> ops_;
  NameIndex computations_;
  /// By the numbers of their names.
  std::vector<RegionId> named_regions_;
  std::string inline_stem_;
  RegionId entry_;
};

}  // namespace

std::unique_ptr<Graph> read_module(std::shared_ptr<const Input> input, const ReadOptions& options) {
  refuse_other_forms(*input);
  auto dialect = std::make_unique<HloDialect>();
  Module& module = dialect->module();
  module.text = input->text();
  module.input = std::move(input);
  auto graph = std::make_unique<Graph>(std::move(dialect), options.ops);
  Reader(*graph, module).read();
  return graph;
}

}  // namespace regraft::hlo
