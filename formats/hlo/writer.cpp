#include "formats/hlo/writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/graph/graph_internals.h"
#include "engine/graph/search.h"
#include "formats/hlo/dialect.h"
#include "formats/hlo/nesting.h"
#include "formats/hlo/printer.h"

namespace regraft::hlo {
namespace {

/// The file's order, except that a computation which a rule has given an earlier caller moves up.
/// One that was inline, or is a copy, stands before its first caller.
std::vector<RegionId> callees_first(const Graph& graph, const Module& module) {
  std::vector<RegionId> roots = graph.regions();
  std::erase_if(roots, [&](RegionId region) {
    return module.input && region != graph.main_region() && module.computation(region).head.empty();
  });
  std::ranges::sort(roots);
  std::vector<RegionId> order;
  const auto place = [&](RegionId region) { order.push_back(region); };
  const auto refuse = [&](const Call& call) {
    throw Error(fmt::format("cannot write HLO in which computation '{}' calls itself",
                            graph.name(call.region)));
  };
  SparseColors<RegionId> colors;
  for (const RegionId root : roots) {
    visit_from(
        CallGraph(graph), root, boost::make_assoc_property_map(colors),
        std::pair(at_event<boost::on_finish_vertex>(place), at_event<boost::on_back_edge>(refuse)));
  }
  return order;
}

class Writer {
 public:
  Writer(const Graph& graph, Output& output)
      : graph_(graph),
        internals_(graph),
        module_(HloDialect::module_of(graph)),
        names_(graph),
        output_(output) {
    const std::size_t line_end = module_.text.find('\n');
    if (module_.text.substr(0, line_end).ends_with('\r')) newline_ = "\r\n";
  }

  void write() {
    if (!module_.input) {
      emit("HloModule test\n\n");
      for (const RegionId region : callees_first(graph_, module_)) {
        if (region == graph_.main_region()) continue;
        emit(fmt::format("{} {{", graph_.name(region)));
        write_instructions(region, {});
        emit("\n}\n\n");
      }
      emit("ENTRY main {");
      write_instructions(graph_.main_region(), {});
      return emit("\n}\n");
    }
    copy(module_.prologue);
    const auto keeps_text = [this](NodeId node) { return is_copied(node); };
    nesting_ = Nesting(graph_, module_, keeps_text);
    for (const RegionId region : callees_first(graph_, module_)) {
      if (!nesting_.stays_inline(region)) write_computation(region);
    }
    copy(module_.epilogue);
    flush();
  }

 private:
  /// Neighbouring parts of the file are joined, so that most of it goes out in a few large pieces.
  void copy(std::string_view part) {
    if (part.data() == run_.data() + run_.size()) {
      run_ = {run_.data(), run_.size() + part.size()};
      return;
    }
    flush();
    run_ = part;
  }

  /// As `copy`, for a part that may come after another part's `//` comment.
  void copy_line(std::string_view part) {
    if (part.data() != run_.data() + run_.size() && !part.starts_with('\n') &&
        !part.starts_with('\r')) {
      emit(newline_);
    }
    copy(part);
  }

  void flush() {
    if (!run_.empty()) output_.copy(*module_.input, run_);
    run_ = {};
  }

  void emit(std::string_view text) {
    flush();
    output_.write(text);
  }

  /// Clears the scratch text, and gives a printer that appends to it.
  Printer printer(const Computation& computation) {
    text_.clear();
    return {graph_, names_, computation.has_percent, text_};
  }

  void start_line() {
    emit(newline_);
    emit("  ");
  }

  void write_computation(RegionId region) {
    const Computation& computation = module_.computation(region);
    if (computation.head.empty()) {
      const bool is_entry = region == graph_.main_region();
      emit(fmt::format("{0}{0}{1}{2}{3} ", newline_, is_entry ? "ENTRY " : "",
                       computation.has_percent ? "%" : "", graph_.name(region)));
      computation.opening.empty() ? emit("{") : copy(computation.opening);
      write_instructions(region, computation);
      return is_entry || computation.tail.empty() ? emit(fmt::format("{}}}", newline_))
                                                  : copy_line(computation.tail);
    }
    copy_line(computation.head);
    if (computation.signature.empty() || keeps_signature(region, computation)) {
      copy(computation.signature);
    } else {
      printer(computation).signature(region);
      emit(text_);
    }
    copy(computation.opening);
    write_instructions(region, computation);
    copy_line(computation.tail);
  }

  bool keeps_signature(RegionId region, const Computation& computation) const {
    const ValueId result = graph_.operand(graph_.result(region), 0);
    return !computation.has_lost_parameter &&
           graph_.type(result) == graph_.type(graph_.output(computation.root)) &&
           std::ranges::none_of(graph_.parameters(region), [&](NodeId node) {
             return names_.is_fresh(node) && !nesting_.stays_nested(node);
           });
  }

  void write_instructions(RegionId region, const Computation& computation) {
    const NodeId result = graph_.result(region);
    const bool has_one_result = graph_.operands(result).size() == 1;
    const NodeId root = has_one_result ? graph_.producer(graph_.operand(result, 0)) : NodeId();
    for (const NodeId node : graph_.nodes(region)) {
      if (nesting_.stays_nested(node)) continue;
      if (is_copied(node) && !nesting_.is_taken_apart(node)) {
        copy_line(internals_.source(node));
        continue;
      }
      try {
        write_instruction(node, node == root, computation);
      } catch (const Error& error) {
        throw Error(fmt::format("cannot write {}: {}", describe_node(node), error.what()));
      }
    }
    if (!has_one_result) {
      start_line();
      printer(computation).result_tuple(region, names_.make("tuple"));
      emit(text_);
    }
  }

  /// Whether the node's own text still says all that is true of it.
  bool is_copied(NodeId node) const {
    const RegionId region = graph_.region(node);
    if (!module_.input || (module_.is_lone_instruction && region == graph_.main_region())) {
      return false;
    }
    if (!internals_.is_changed(region)) return true;
    const Computation& computation = module_.computation(region);
    const bool is_root = graph_.operand(graph_.result(region), 0) == graph_.output(node);
    return is_root == (computation.has_root_keyword && node == computation.root) &&
           is_untouched(node);
  }

  bool is_untouched(NodeId node) const {
    if (internals_.is_new(node) || internals_.is_rewired(node) || internals_.is_edited(node) ||
        internals_.source(node).empty()) {
      return false;
    }
    const auto is_renamed = [&](NodeId input) {
      return internals_.is_edited(input) && names_.is_fresh(input);
    };
    for (const UseId use : graph_.operands(node)) {
      if (is_renamed(graph_.producer(graph_.value(use)))) return false;
    }
    const auto controls = graph_.control_inputs(node);
    return std::none_of(controls.begin(), controls.end(),
                        [&](ControlId edge) { return is_renamed(graph_.source(edge)); });
  }

  void write_instruction(NodeId node, bool is_root, const Computation& computation) {
    const std::string_view source = internals_.source(node);
    if (internals_.is_new(node) || source.empty()) {
      start_line();
      printer(computation).instruction(node, is_root, nullptr);
      return emit(text_);
    }
    // The comments around it stay.
    Scanner scanner = module_.scan(source);
    original_.read(scanner);
    if (original_.name.empty()) {
      start_line();
    } else {
      copy_line({source.data(), original_.text.data()});
    }
    printer(computation).instruction(node, is_root, &original_);
    emit(text_);
    copy(source.substr(scanner.position() - source.data()));
  }

  std::string describe_node(NodeId node) const {
    const NodeId origin = internals_.origin(node);
    if (!internals_.is_new(node) || !origin) return fmt::format("'{}'", names_[node]);
    return fmt::format("the {} built at '{}'", graph_.op(node).str(), graph_.label(origin));
  }

  const Graph& graph_;
  GraphInternals internals_;
  const Module& module_;
  Names names_;
  Nesting nesting_;
  Output& output_;
  std::string_view newline_ = "\n";
  /// Text of the file that is yet to be written.
  std::string_view run_;
  std::string text_;
  InstructionText original_;
};

}  // namespace

void write_module(const Graph& graph, Output& output) {
  const Module& module = HloDialect::module_of(graph);
  if (module.input && graph.revision() == 0) return output.copy(*module.input, module.text);
  Writer(graph, output).write();
}

}  // namespace regraft::hlo
