#include <fmt/core.h>

#include <algorithm>

#include "api/access.h"
#include "api/host.h"
#include "api/internal.h"
#include "api/known_formats.h"
#include "api/library.h"
#include "api/plain_data.h"
#include "api/reading.h"
#include "engine/run/runner.h"
#include "formats/io/mapping.h"

namespace regraft {
namespace {

/// Runs a conversion, and names the file in its error.
template <class Conversion>
std::string converted(std::string_view action, const Format& format, const Conversion& conversion) {
  try {
    return conversion(api::host_for(fmt::format("the format {}", format.name)));
  } catch (const Error& error) {
    throw Error(fmt::format("cannot {}: {}", action, error.what()));
  }
}

std::shared_ptr<const Input> readable(std::shared_ptr<const Input> input, const Format& format) {
  if (!format.is_converted) return input;
  std::string text = converted("read " + input->name(), format, [&](const api::Host& host) {
    return host.to_text(format.name, input->bytes());
  });
  return Input::from_memory(input->name() + " as HLO", std::move(text));
}

void write_converted(const api::Document& document, const Format& format, Output& output) {
  Output text = Output::to_memory();
  format.write(*document.graph, text);
  const bool has_original = document.input && document.format == &format;
  output.write(converted(fmt::format("write the module as {}", format.name), format,
                         [&](const api::Host& host) {
                           return host.from_text(format.name, text.take_bytes(),
                                                 has_original ? document.input->bytes() : "");
                         }));
}

Model read_model(const std::shared_ptr<const Input>& input, const Format& format,
                 const ModelOptions& options) {
  const ReadOptions read_options{api::environment().op_table(format.dialect), options.keep};
  Model model = api::Access::model(
      reading(input, [&] { return format.read(readable(input, format), read_options); }), format);
  api::Access::document(model).input = input;
  api::edit_interface(model, options.interface, options.keep);
  return model;
}

/// Protobuf takes no bytes for a graph, but a file like that is what a failed download leaves.
void refuse_empty(const Input& input) {
  constexpr std::size_t kMostBlanks = 4096;
  if (input.bytes().size() <= kMostBlanks &&
      input.text().find_first_not_of(" \t\r\n") == std::string_view::npos) {
    throw Error(fmt::format("{}: the file is empty", input.name()));
  }
}

void check_writable(const Format& format, const Graph& graph, std::string_view destination) {
  if (format.dialect != graph.dialect_name()) {
    throw Error(fmt::format("cannot write {}: format {} does not hold graphs of dialect {}",
                            destination, format.name, graph.dialect_name()));
  }
  if (format.write == nullptr) {
    throw Error(fmt::format("cannot write {}: format {} is only read; name an output such as out{}",
                            destination, format.name,
                            api::usual_format(format.dialect).extensions.front()));
  }
}

/// Rules of one name in several sets share a count.
void add_count(Report& report, const RuleCount& count) {
  auto total = std::ranges::find(report.rules, count.rule, &Report::Count::rule);
  if (total == report.rules.end()) total = report.rules.insert(total, {count.rule});
  total->applied += count.applied;
  total->skipped += count.skipped;
}

Report run_each(const std::vector<api::SharedProgram>& programs, Graph& graph,
                const ApplyOptions& options) {
  Report report{.nodes_before = graph.node_count()};
  std::size_t applied_by_earlier_sets = 0;

  Observer observer;
  observer.warning = [&](std::string_view message) { report.warnings.emplace_back(message); };
  if (options.trace) {
    observer.trace = [&](const Graph&, const Event& event) {
      options.trace(api::trace_line(graph, event));
    };
  }
  if (options.progress) {
    observer.progress = [&](std::size_t count) {
      options.progress(applied_by_earlier_sets + count);
    };
  }

  for (const api::SharedProgram& program : programs) {
    for (const RuleCount& count : run(*program, program->main, graph, observer)) {
      add_count(report, count);
      applied_by_earlier_sets += count.applied;
    }
  }
  report.nodes_after = graph.node_count();
  return report;
}

std::vector<Match> matches_of(const Program& program, Graph& graph) {
  std::vector<Match> matches;
  probe(program, program.rules.front(), graph, NodeId(), /*explain=*/false, [&](Probe found) {
    if (!found.matches) return;
    for (Attribute& binding : found.bindings) binding.value = api::plain(graph, binding.value);
    matches.push_back({graph.label(found.root), std::move(found.bindings)});
  });
  return matches;
}

Output written(const api::Document& document, const Format& format, Output output) {
  return reading(document.input, [&] {
    format.is_converted ? write_converted(document, format, output)
                        : format.write(*document.graph, output);
    return std::move(output);
  });
}

}  // namespace

ProtectedFiles api::files_needed(const Model& model) {
  const Document& document = Access::document(model);
  ProtectedFiles files = document.other_files;
  for (const std::filesystem::path& plugin : plugin_files()) files.add(plugin, "a plugin");
  if (document.input) {
    const bool is_onnx = document.format->dialect == "onnx";
    for (const FileStamp& part : document.input->parts()) {
      files.add(part.path, is_onnx ? "the input's weights" : "a part of the input");
    }
  }
  return files;
}

void api::write(const Model& model, const std::filesystem::path& path, std::string_view format,
                const std::filesystem::path& report) {
  const Document& document = Access::document(model);
  const Format* chosen = format.empty() ? format_of(path) : &format_named(format);
  if (chosen == nullptr) chosen = document.format;
  check_writable(*chosen, *document.graph, path.string());
  Output output = Output::to_file(path);
  output.protect(files_needed(model));
  output.reserve(report, "the report");
  const FaultGuard guard;
  written(document, *chosen, std::move(output)).commit();
}

void api::verify_input(const Model& model) {
  if (const auto& input = Access::document(model).input) input->verify();
}

std::string api::trace_line(const Graph& graph, const Event& event) {
  const std::string place =
      fmt::format("{} at {} ({})", event.rule, graph.label(event.root), graph.op(event.root).str());
  return event.skip_reason.empty() ? "applied " + place
                                   : fmt::format("skipped {}: {}", place, event.skip_reason);
}

Model::Model(std::unique_ptr<api::Document> document) : document_(std::move(document)) {}
Model::Model(Model&& other) noexcept = default;
Model& Model::operator=(Model&& other) noexcept = default;
Model::~Model() = default;

Model Model::read(const std::filesystem::path& path, const ModelOptions& options) {
  const Format& format = api::input_format(path, options.format);
  const auto input = Input::open(api::file_to_read(path));
  refuse_empty(*input);
  return read_model(input, format, options);
}

Model Model::from_bytes(std::string bytes, const ModelOptions& options) {
  const Format& format = api::format_named(options.format);
  return read_model(Input::from_memory("<model>", std::move(bytes)), format, options);
}

Report Model::apply(const Rules& rules, const ApplyOptions& options) {
  const std::vector<api::SharedProgram> programs = api::runnables_for(*this, rules);
  const std::optional<std::size_t> nodes_read = std::exchange(document_->nodes_read, std::nullopt);
  Report report =
      reading(document_->input, [&] { return run_each(programs, *document_->graph, options); });
  report.nodes_before = nodes_read.value_or(report.nodes_before);
  return report;
}

std::vector<Match> Model::find(const std::string& pattern, const std::string& where) {
  const Program& program = api::pattern_for(*this, pattern, where);
  return reading(document_->input, [&] { return matches_of(program, *document_->graph); });
}

void Model::write(const std::filesystem::path& path, std::string_view format) const {
  api::write(*this, path, format, {});
}

std::string Model::to_bytes(std::string_view format) const {
  const Format& chosen = format.empty() ? *document_->format : api::format_named(format);
  check_writable(chosen, *document_->graph, "the model");
  return written(*document_, chosen, Output::to_memory()).take_bytes();
}

}  // namespace regraft
