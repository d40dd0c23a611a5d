#include <fmt/core.h>

#include <algorithm>

#include "api/access.h"
#include "api/known_formats.h"
#include "api/library.h"
#include "api/plain_data.h"
#include "engine/runner.h"

namespace regraft {
namespace {

Model read_model(std::shared_ptr<const Input> input, const Format& format,
                 const ModelOptions& options) {
  const ReadOptions reading{api::environment().op_table(format.dialect), options.keep};
  return api::Access::model(format.read(std::move(input), reading), format);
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

}  // namespace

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
  return read_model(Input::open(api::file_to_read(path)), format, options);
}

Model Model::from_bytes(std::string bytes, const ModelOptions& options) {
  const Format& format = api::format_named(options.format);
  return read_model(Input::from_memory("<model>", std::move(bytes)), format, options);
}

Report Model::apply(const Rules& rules, const ApplyOptions& options) {
  Graph& graph = *document_->graph;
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

  for (const api::SharedProgram& program : api::programs_for(*this, rules)) {
    for (const RuleCount& count : run(*program, program->main, graph, observer)) {
      add_count(report, count);
      applied_by_earlier_sets += count.applied;
    }
  }
  report.nodes_after = graph.node_count();
  return report;
}

std::vector<Match> Model::find(const std::string& pattern, const std::string& where) {
  const Program& program = api::pattern_for(*this, pattern, where);
  Graph& graph = *document_->graph;
  std::vector<Match> matches;
  probe(program, program.rules.front(), graph, NodeId(), /*explain=*/false, [&](Probe found) {
    if (!found.matches) return;
    for (Attribute& binding : found.bindings) binding.value = api::plain(graph, binding.value);
    matches.push_back({graph.label(found.root), std::move(found.bindings)});
  });
  return matches;
}

void Model::write(const std::filesystem::path& path, std::string_view format) const {
  const Format* chosen = format.empty() ? api::format_of(path) : &api::format_named(format);
  if (chosen == nullptr) chosen = document_->format;
  check_writable(*chosen, *document_->graph, path.string());
  Output output = Output::to_file(path);
  chosen->write(*document_->graph, output);
  output.commit();
}

std::string Model::to_bytes(std::string_view format) const {
  const Format& chosen = format.empty() ? *document_->format : api::format_named(format);
  check_writable(chosen, *document_->graph, "the model");
  Output output = Output::to_memory();
  chosen.write(*document_->graph, output);
  return output.take_bytes();
}

}  // namespace regraft
