// What commands need to write files beside the models that they read.
#include <fmt/core.h>

#include "api/access.h"
#include "formats/io/mapping.h"
#include "formats/io/output.h"
#include "tools/tools.h"

namespace regraft::tools {

void refuse_overwrite(const std::filesystem::path& path, const Model& model, const Rules* rules) {
  if (path == "-") return;
  ProtectedFiles files = api::files_needed(model);
  if (const auto& input = api::Access::document(model).input) {
    // The shell may have opened a file as standard input.
    files.add(input->path().empty() ? "/dev/stdin" : input->path(), "the input");
  }
  if (rules != nullptr) api::protect_rule_files(api::Access::sets(*rules), files);
  files.check(path);
}

int run_guarded(const std::function<int()>& command) {
  const FaultGuard guard;
  return command();
}

TextFile::TextFile(const std::filesystem::path& path)
    : output_(std::make_unique<Output>(Output::to_file(path))) {
  if (std::error_code ignored; std::filesystem::is_directory(output_->target(), ignored)) {
    throw Error(fmt::format("cannot write {}: it is a folder", path.string()));
  }
}

TextFile::~TextFile() = default;

void TextFile::commit(std::string_view text) {
  output_->write(text);
  output_->commit();
}

}  // namespace regraft::tools
