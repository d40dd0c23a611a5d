// What the public classes hold, for the rest of this folder.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "dsl/loader.h"
#include "engine/runner.h"
#include "formats/format.h"
#include "regraft/regraft.h"

namespace regraft::api {

using SharedProgram = std::shared_ptr<const Program>;

/// Rule sets that run one after another.
struct RuleSets {
  std::vector<dsl::Source> sources;
  dsl::Options options;
  /// One per source.
  std::vector<SharedProgram> programs;
};

struct Document {
  /// The graph refers to the ops that these declare, so it is destroyed first.
  std::vector<SharedProgram> programs;
  std::unique_ptr<Graph> graph;
  const Format* format = nullptr;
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
/// As `load_program` for each source; also throws if a setting is a param of none.
RuleSets load_sets(std::vector<dsl::Source> sources, dsl::Options options);
/// The programs as they apply to this model, which from now on keeps them alive.
std::vector<SharedProgram> programs_for(Model& model, const Rules& rules);
/// A program of one rule that only matches, which the model keeps alive.
const Program& pattern_for(Model& model, const std::string& pattern, const std::string& where);

/// "applied RULE at NODE (Op)", or "skipped" with the reason.
std::string trace_line(const Graph& graph, const Event& event);

}  // namespace regraft::api
