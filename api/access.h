// What the public classes hold, for the rest of this folder.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "dsl/loader.h"
#include "engine/run/runner.h"
#include "formats/format.h"
#include "formats/io/protected_files.h"
#include "regraft/regraft.h"

namespace regraft::api {

using SharedProgram = std::shared_ptr<const Program>;

/// A source, lowered for whichever ops a graph has. Safe to use from several threads.
class RuleSet {
 public:
  /// Throws `Error` with every error in the source.
  RuleSet(dsl::Source source, dsl::Options options);

  const dsl::Source& source() const { return source_; }
  /// With the snapshot of its files.
  const dsl::Options& options() const { return options_; }
  /// As first loaded.
  const SharedProgram& program() const { return loaded().program; }
  const dsl::Steps& steps() const { return loaded().steps; }
  /// One with the same dialect, ops and params as `program()`, which may take far less to have.
  const Program& summary() const { return prepared_ ? *prepared_ : *program(); }
  /// As it applies to a graph of this dialect, which has these ops.
  SharedProgram program_for(std::string_view dialect,
                            const std::shared_ptr<const OpTable>& ops) const;
  /// Likewise, but only to be run: it may have no more than `dsl::Image::program` gives.
  SharedProgram runnable_for(std::string_view dialect,
                             const std::shared_ptr<const OpTable>& ops) const;

 private:
  const dsl::Loaded& loaded() const;

  struct Lowered {
    std::shared_ptr<const OpTable> base;
    SharedProgram program;
  };

  dsl::Source source_;
  dsl::Options options_;
  /// Null unless the build has prepared just this. Then the text is loaded only if it is needed.
  SharedProgram prepared_;
  mutable std::recursive_mutex mutex_;
  mutable dsl::Loaded loaded_;
  /// By dialect.
  mutable std::map<std::string, Lowered> latest_;
};

/// Rule sets that run one after another.
struct RuleSets {
  std::vector<std::unique_ptr<const RuleSet>> all;
};

struct Document {
  /// The graph refers to the ops that these declare, so it is destroyed first.
  std::vector<SharedProgram> programs;
  std::unique_ptr<Graph> graph;
  const Format* format = nullptr;
  /// Null for a graph that a test builds.
  std::shared_ptr<const Input> input;
  /// The dialect's ops, and those that the rules so far have declared. Null before any rules.
  std::shared_ptr<const OpTable> ops;
  /// Those of the rules so far, and what else the command has read.
  ProtectedFiles other_files;
  /// How many there were before the interface was edited, until a report has told it.
  std::optional<std::size_t> nodes_read;
};

class Access {
 public:
  static Rules rules(RuleSets sets) { return Rules(std::make_shared<RuleSets>(std::move(sets))); }
  static const RuleSets& sets(const Rules& rules) { return *rules.sets_; }

  static Model model(std::unique_ptr<Graph> graph, const Format& format) {
    return Model(std::make_unique<Document>(Document{{}, std::move(graph), &format}));
  }
  static Document& document(const Model& model) { return *model.document_; }
  static Graph& graph(const Model& model) { return *model.document_->graph; }
};

/// Throws `Error` with every error in the source.
SharedProgram load_program(const dsl::Source& source, const dsl::Options& options);
/// Throws `Error` if a setting is a param of none of the sets.
void refuse_unknown_settings(const RuleSets& sets, const Settings& settings);
/// Throws `Error` if a name is a rule or a pass of none of the sets.
void refuse_unknown_steps(const RuleSets& sets, const std::vector<std::string>& names);
/// Adds the files that the sets were read from.
void protect_rule_files(const RuleSets& sets, ProtectedFiles& files);
/// The programs as they apply to this model, which from now on keeps them alive.
std::vector<SharedProgram> programs_for(Model& model, const Rules& rules);
/// Likewise, but only to be run.
std::vector<SharedProgram> runnables_for(Model& model, const Rules& rules);
/// A program of one rule that only matches, which the model keeps alive.
const Program& pattern_for(Model& model, const std::string& pattern, const std::string& where);

/// What no output may replace: all that was read for the model, but for the model's own file.
ProtectedFiles files_needed(const Model& model);

/// "applied RULE at NODE (Op)", or "skipped" with the reason.
std::string trace_line(const Graph& graph, const Event& event);

}  // namespace regraft::api
