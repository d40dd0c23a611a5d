// Regraft for programs that embed it: load rules, read a model, apply, write.
//
//   regraft::Model model = regraft::Model::read("model.onnx");
//   model.apply(regraft::Rules::load("onnx/simplify"));
//   model.write("small.onnx");
//
// Bad input of any kind throws `regraft::Error`, with the message that the command line prints.
// Running out of memory may throw `std::bad_alloc` instead.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "regraft/datum.h"
#include "regraft/error.h"
#include "regraft/interface_edits.h"

namespace regraft {

namespace api {
struct RuleSets;
struct Document;
class Access;
}  // namespace api

/// "major.minor.patch".
std::string_view version();

/// Adds a plugin's builtins, for the life of the process, to those that rules can call. Other
/// threads may go on using the library meanwhile.
void load_plugin(const std::filesystem::path& library);

/// Values for `param`s, spelt as for `--set`. A key that names no param is an error.
using Settings = std::vector<std::pair<std::string, std::string>>;

/// A checked rule set. It is immutable, cheap to copy, and may be shared between threads. Its files
/// are read once, when it is loaded.
class Rules {
 public:
  /// From a `.graft` or YAML file, or by a shipped name such as "onnx/simplify".
  static Rules load(const std::string& name_or_path, const Settings& settings = {});
  /// From the text of a whole file, in the DSL or in YAML, which states its dialect.
  static Rules parse(std::string text, const Settings& settings = {});
  static Rules parse_yaml(std::string text, const Settings& settings = {});
  /// No rules, for a model that is only to be edited or converted.
  Rules();

  /// The same with these rules and passes turned off. A name that is neither is an error.
  Rules without(const std::vector<std::string>& names) const;

 private:
  friend class api::Access;
  explicit Rules(std::shared_ptr<const api::RuleSets> sets) : sets_(std::move(sets)) {}

  std::shared_ptr<const api::RuleSets> sets_;
};

struct ModelOptions {
  /// "hlo", "pb", "pbtxt", "meta", "savedmodel" or "onnx". If empty, the file's name decides.
  std::string format;
  /// Nodes of a TensorFlow graph, or values of an ONNX model, that will be fetched by name.
  std::vector<std::string> keep;
  /// Made as the model is read, so that all rules profit.
  InterfaceEdits interface;
};

/// Either may be empty.
struct ApplyOptions {
  /// Gets a line for each application, committed or skipped.
  std::function<void(std::string_view)> trace;
  /// Gets the number of applications so far, every few thousand nodes.
  std::function<void(std::size_t)> progress;
};

struct Report {
  struct Count {
    std::string rule;
    std::size_t applied = 0;
    std::size_t skipped = 0;
  };

  std::size_t nodes_before = 0;
  std::size_t nodes_after = 0;
  /// One for each rule and builtin pass that was run.
  std::vector<Count> rules;
  std::vector<std::string> warnings;
};

struct Match {
  /// The name of the node that the whole pattern matched.
  std::string root;
  /// Plain data: `None`, bools, numbers, strings, lists and dicts. Nodes and values are given by
  /// name, types as rules spell them, a small tensor as nested lists and a large one by its type.
  Attributes bindings;
};

/// An HLO module, a TensorFlow graph or an ONNX model. It serves one thread at a time.
class Model {
 public:
  /// "-" is standard input. A large file is mapped and weights are read on demand; if such a file
  /// is changed meanwhile, the next call that depends on it throws.
  static Model read(const std::filesystem::path& path, const ModelOptions& options = {});
  /// `options.format` is required.
  static Model from_bytes(std::string bytes, const ModelOptions& options);

  Model(Model&& other) noexcept;
  Model& operator=(Model&& other) noexcept;
  ~Model();

  /// If it throws, the model keeps the applications that were complete. Ops that the rules declare
  /// stay declared for this model.
  Report apply(const Rules& rules, const ApplyOptions& options = {});
  /// The nodes that match `pattern` and for which the expression `where`, if given, is true.
  std::vector<Match> find(const std::string& pattern, const std::string& where = {});

  /// All or nothing, also over the file that was read. "-" is standard output. Without a `format`
  /// the file's name decides, and if that says nothing, the format that was read. It refuses to
  /// replace the model's weights, a file of the rules that were applied, or a plugin.
  void write(const std::filesystem::path& path, std::string_view format = {}) const;
  /// By default, in the format that was read.
  std::string to_bytes(std::string_view format = {}) const;

 private:
  friend class api::Access;
  explicit Model(std::unique_ptr<api::Document> document);

  std::unique_ptr<api::Document> document_;
};

}  // namespace regraft
