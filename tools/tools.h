// What the commands do. It is not installed, and may change.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "api/internal.h"

namespace regraft {
class Output;
}

namespace regraft::tools {

// Files.

/// The formats of a command's two files, given its one `--format`.
struct Route {
  std::string dialect;
  std::string input_format;
  /// Empty if the output's name is to decide.
  std::string output_format;
};

/// `format` is that of the input, and of an output whose name gives none of that dialect. On the
/// way from a file whose name gives one to standard output, it converts.
Route route(const std::filesystem::path& input, const std::filesystem::path& output,
            std::string_view format);

/// Throws `Error` if writing `path` would replace the model's file, its weights, one of the rules'
/// files or a plugin.
void refuse_overwrite(const std::filesystem::path& path, const Model& model,
                      const Rules* rules = nullptr);

/// Runs a command, within which a mapped file that is cut off gives zeros and not SIGBUS. So what
/// the tools below make of a model counts only after `api::verify_input`.
int run_guarded(const std::function<int()>& command);

/// A file that is opened early, so that trouble shows before any work, and appears when complete.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path);
  ~TextFile();

  void commit(std::string_view text);

 private:
  std::unique_ptr<Output> output_;
};

// Rules.

/// The shipped rule sets and the builtins.
std::string list_library();
/// The params, rules, passes and tests of a rule set.
std::string list_rules(const std::string& rules);

/// Lays a rule file out anew, or "-" on standard output. True if it had that layout already.
bool format_rules(const std::string& path, bool only_check);
/// Speaks the Language Server Protocol until told to exit. True if it was shut down first.
bool serve_editor(std::istream& requests, std::ostream& answers);

/// What a command prints, and whether that is a yes.
struct Answer {
  std::string text;
  bool positive = true;
};

struct TestOptions {
  Settings settings;
  /// Its format gives the dialect in which rules for `any` are tested.
  ModelOptions model;
  /// A folder for each test's graph before and after, if not empty.
  std::filesystem::path emit;
  /// The rules and passes that are turned off.
  std::vector<std::string> skipped;
};

Answer run_tests(const std::vector<std::string>& rules, const TestOptions& options);

struct RefuteOptions {
  Settings settings;
  /// Its format also gives the dialect in which rules for `any` are tried.
  ModelOptions model;
  /// Only the rule of this name, if not empty.
  std::string rule;
  std::vector<std::string> models;
  /// The rules, and the passes of rules, that are not tried.
  std::vector<std::string> skipped;
};

/// Makes graphs for `refute`: lists the rules, then answers each line of JSON with another.
void serve_trials(const std::vector<std::string>& rules, const RefuteOptions& options,
                  std::istream& requests, std::ostream& answers);

// Graphs.

Answer list_matches(Model& model, const std::string& pattern, const std::string& where);
/// Of every rule at every node, or only of those that are named.
Answer explain(Model& model, const Rules& rules, std::string_view rule, std::string_view node);
/// The result as JSON. The rules are not run: they only give the analysis its params.
std::string analyze(Model& model, std::string_view analysis, const Rules& rules);

/// The nodes within `depth` edges of `node`, or all if that is empty.
struct Focus {
  std::string node;
  std::size_t depth = 2;
};

std::string show(const Model& model, const Focus& focus);
void draw(const Model& model, const Focus& focus, const std::filesystem::path& picture);
/// Positive if there is no difference. Also draws `picture`, if that is not empty.
Answer diff(const Model& before, const Model& after, const std::filesystem::path& picture);

// JSON.

struct Seconds {
  double read = 0;
  double rewrite = 0;
  double write = 0;
};

std::string to_json(const Report& report, const Seconds& seconds);
std::string to_json(const std::vector<Match>& matches);
/// Of plain data; see `Match::bindings`.
std::string to_json(const Datum& datum);

// Text.

/// "1 node", "2 nodes"; "1 miss", "2 misses".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace regraft::tools
