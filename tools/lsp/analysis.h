// What is known of one rule file as it stands in the editor, errors and all.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "dsl/layout/tokens.h"
#include "dsl/loader.h"
#include "dsl/module.h"

namespace regraft::tools::lsp {

/// The texts that the editor has open, which count instead of the disk's, by `identity_of`.
using Buffers = std::map<std::string, std::string>;

std::string identity_of(const std::string& path);

class Analysis {
 public:
  /// The file must be among the buffers.
  Analysis(const std::string& path, const Buffers& buffers);

  const SourceFile& file() const { return *module().file().source; }
  const std::vector<dsl::Token>& tokens() const { return tokens_; }
  const dsl::Module& module() const { return *modules_.back(); }
  /// The file's, and those of all that it imports.
  const std::vector<std::unique_ptr<dsl::Module>>& modules() const { return modules_; }
  /// Empty for `any`.
  const std::string& dialect() const { return dialect_; }
  bool reads(const std::string& identity) const;

  /// What `regraft check` finds. An error in an imported file stands at its import.
  std::vector<dsl::Finding> findings() const;

 private:
  void read(const Buffers& buffers);
  const dsl::Declaration* import_of(const std::string& file_name) const;

  std::string path_;
  std::shared_ptr<dsl::Snapshot> snapshot_ = std::make_shared<dsl::Snapshot>();
  std::deque<SourceFile> files_;
  std::vector<std::unique_ptr<dsl::Module>> modules_;
  std::vector<dsl::Token> tokens_;
  std::string dialect_;
};

}  // namespace regraft::tools::lsp
