#include "formats/hlo/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "engine/graph_editor.h"
#include "engine/graph_internals.h"
#include "engine/op_table.h"
#include "engine/source.h"
#include "formats/hlo/attributes.h"
#include "formats/hlo/dialect.h"
#include "formats/hlo/opcodes.h"
#include "formats/hlo/shapes.h"
#include "formats/name_index.h"

namespace regraft::hlo {
namespace {

/// Guesses that spare most of the arenas' growth. Pages that stay unused cost nothing.
constexpr std::size_t kBytesPerInstruction = 100;
constexpr std::size_t kTypicalComputation = 15;

/// The instructions of one computation so far, which have consecutive ids.
struct Scope {
  std::size_t first_node;
  NameIndex names{kTypicalComputation};
};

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

class Reader {
 public:
  Reader(Graph& graph, Module& module)
      : graph_(graph), editor_(graph), module_(module), scanner_(module.scan(module.text)) {}

  void read() {
    const std::size_t guess = module_.text.size() / kBytesPerInstruction;
    editor_.reserve(guess, guess, 2 * guess);
    read_prologue();
    RegionId last;
    do {
      last = read_computation();
    } while (!Scanner(scanner_).at_end());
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
    scanner_.expect('{');
    computation.opening = take_line();

    const RegionId region = editor_.add_region(name);
    read_body(region, computation);
    std::vector<AttributeText> settings;
    read_settings(scanner_, settings);
    computation.tail = take_line();

    if (is_entry) entry_ = region;
    computations_.insert(name);
    editor_.declare_function(region);
    module_.computations.push_back(computation);
    return region;
  }

  void read_signature() {
    if (scanner_.peek() != ')') {
      do {
        scanner_.name("a parameter's name");
        scanner_.expect(':');
        read_shape(scanner_);
      } while (scanner_.accept(','));
    }
    scanner_.expect(')');
    if (!scanner_.accept("->")) scanner_.fail_expected("'->' and the result's shape");
    read_shape(scanner_);
  }

  void read_body(RegionId region, Computation& computation) {
    Scope scope{graph_.node_limit()};
    std::vector<Parameter> parameters;
    while (!scanner_.accept('}')) {
      if (Scanner(scanner_).at_end()) {
        scanner_.fail_expected(fmt::format("'}}' to close '{}'", graph_.name(region)));
      }
      instruction_.read(scanner_, &shapes_);
      const NodeId node = add_instruction(region, scope);
      if (instruction_.is_root && computation.has_root_keyword) {
        scanner_.fail(
            instruction_.text.substr(0, 4),
            fmt::format("a second ROOT; the first is '{}'", graph_.name(computation.root)));
      }
      if (!computation.has_root_keyword) computation.root = node;
      computation.has_root_keyword |= instruction_.is_root;
      if (instruction_.opcode == "parameter") parameters.push_back(read_parameter(node));
    }
    if (!computation.root) {
      scanner_.fail(graph_.name(region), "a computation needs at least one instruction");
    }
    add_parameters(parameters);
    const ValueId result = graph_.output(computation.root);
    editor_.set_results(region, {&result, 1});
  }

  NodeId add_instruction(RegionId region, Scope& scope) {
    const NodeId node = editor_.add_node(region, {.op = checked_op(),
                                                  .operand_count = instruction_.operands.size(),
                                                  .name = instruction_.name,
                                                  .source = take_line()});
    editor_.declare_type(graph_.output(node), instruction_.type);
    for (std::size_t i = 0; i < instruction_.operands.size(); ++i) {
      editor_.set_operand(graph_.operands(node)[i], resolve(instruction_.operands[i], scope));
    }
    for (const AttributeText& attribute : instruction_.attributes)
      add_edges(node, attribute, scope);
    if (!scope.names.insert(instruction_.name)) {
      scanner_.fail(instruction_.name, fmt::format("'{}' is defined twice in '{}'",
                                                   instruction_.name, graph_.name(region)));
    }
    return node;
  }

  Symbol checked_op() {
    Op& op = ops_[instruction_.opcode];
    if (op.name.empty()) {
      op.name = op_of(instruction_.opcode);
      if (const OpInfo* const info = GraphInternals(graph_).op_info(op.name)) {
        op.min_operands = info->min_operands();
        op.max_operands = info->max_operands();
      }
    }
    const std::size_t count = instruction_.operands.size();
    if (count < op.min_operands || count > op.max_operands) {
      scanner_.fail(instruction_.opcode,
                    fmt::format("{} takes {}{} operand{}, not {}", instruction_.opcode,
                                op.min_operands < op.max_operands ? "at least " : "",
                                op.min_operands, op.min_operands == 1 ? "" : "s", count));
    }
    return op.name;
  }

  ValueId resolve(const OperandText& operand, const Scope& scope) const {
    const ValueId value = graph_.output(find_instruction(scope, operand.name));
    if (!operand.type.is_unknown() && !are_compatible(operand.type, graph_.type(value))) {
      scanner_.fail(operand.name, fmt::format("'{}' is defined as {}, not {}", operand.name,
                                              shape_text(graph_.type(value), Layouts::Omit),
                                              shape_text(operand.type, Layouts::Omit)));
    }
    return value;
  }

  void add_edges(NodeId node, const AttributeText& attribute, const Scope& scope) {
    if (attribute.key == kControlPredecessors) {
      for (const std::string_view name : read_names(module_.scan(attribute.value))) {
        editor_.add_control(find_instruction(scope, name), node);
      }
      return;
    }
    const Syntax syntax = syntax_of(attribute.key);
    if (syntax != Syntax::Computation && syntax != Syntax::Computations) return;
    const std::vector<std::string_view> names = read_names(module_.scan(attribute.value));
    if (syntax == Syntax::Computation && names.size() != 1) {
      scanner_.fail(attribute.value, "expected one computation's name");
    }
    for (const std::string_view name : names) {
      editor_.add_call(node, Symbol(attribute.key),
                       RegionId(look_up(computations_, name, "computation")));
    }
  }

  NodeId find_instruction(const Scope& scope, std::string_view name) const {
    return NodeId(scope.first_node + look_up(scope.names, name, "instruction"));
  }

  std::size_t look_up(const NameIndex& known, std::string_view name, std::string_view what) const {
    if (const auto number = known.find(name)) return *number;
    scanner_.fail(name, fmt::format("no {} '{}' is defined before this{}", what, name,
                                    suggest(name, known.names())));
  }

  Parameter read_parameter(NodeId node) const {
    Scanner scanner = module_.scan(instruction_.payload);
    const std::string_view text = scanner.chunk();
    if (text.empty() || !scanner.at_end() || !std::ranges::all_of(text, is_digit)) {
      scanner.fail(instruction_.payload, "expected the parameter's number");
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
  /// By the index of their regions.
  NameIndex computations_;
  RegionId entry_;
};

}  // namespace

std::unique_ptr<Graph> read_module(std::shared_ptr<const Input> input, const ReadOptions& options) {
  auto dialect = std::make_unique<HloDialect>();
  Module& module = dialect->module();
  module.text = input->text();
  module.input = std::move(input);
  auto graph = std::make_unique<Graph>(std::move(dialect), options.ops);
  Reader(*graph, module).read();
  return graph;
}

}  // namespace regraft::hlo
