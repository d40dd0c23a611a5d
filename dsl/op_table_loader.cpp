// A dialect's op table. Its files are indexed by the lines that start with `op` or `fn`, and an op
// is parsed only when it is first asked for.
#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "dsl/loader.h"
#include "dsl/lower/expressions.h"
#include "dsl/lower/ops.h"
#include "dsl/parse/parser.h"

namespace regraft::dsl {
namespace {

using Files = std::vector<std::pair<std::string_view, std::string_view>>;

constexpr std::string_view kOp = "op ";
constexpr std::string_view kFunction = "fn ";

/// The start of the first declaration's line at or after `line`, or else the end.
std::size_t next_declaration(std::string_view text, std::size_t line) {
  while (line < text.size()) {
    const std::string_view rest = text.substr(line);
    if (rest.starts_with(kOp) || rest.starts_with(kFunction)) return line;
    line += std::min(rest.find('\n'), rest.size()) + 1;
  }
  return text.size();
}

class TableFiles {
 public:
  TableFiles(const Files& files, const Registry& builtins)
      : files_(files), sources_(files.size()), builtins_(builtins) {
    for (std::size_t file = 0; file < files.size(); ++file) index(file);
  }

  const std::vector<std::string_view>& names() const { return names_; }

  /// The table calls this under its lock.
  std::vector<OpInfo> load(Symbol op) {
    const auto found = ops_.find(op.str());
    if (found == ops_.end()) return {};
    Workspace workspace{.builtins = &builtins_};
    const SyntaxFile parsed = parse_all(found->second, workspace);
    const Context context(workspace, helpers(workspace));
    std::vector<OpDeclaration> declarations;
    for (const Declaration& declaration : parsed.declarations) {
      if (declaration.syntax.is(Syntax::Kind::Op)) {
        declarations.push_back({context, &declaration.syntax});
      }
    }
    throw_errors(workspace);
    std::vector<OpInfo> versions = lower_op(declarations);
    throw_errors(workspace);
    return versions;
  }

 private:
  /// The text of one declaration.
  struct Extent {
    std::size_t file = 0;
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  void index(std::size_t file) {
    const std::string_view text = files_[file].second;
    for (std::size_t begin = next_declaration(text, 0), end = 0; begin < text.size(); begin = end) {
      end = next_declaration(text, std::min(text.find('\n', begin), text.size()) + 1);
      std::string_view name = text.substr(begin, end - begin);
      if (name.starts_with(kFunction)) {
        functions_text_.push_back({file, begin, end});
        continue;
      }
      name.remove_prefix(std::min(name.find_first_not_of(' ', kOp.size()), name.size()));
      name = name.substr(0, name.find_first_of(" \t\r\n({#"));
      std::vector<Extent>& extents = ops_[name];
      if (extents.empty()) names_.push_back(name);
      extents.push_back({file, begin, end});
    }
  }

  SyntaxFile parse_all(const std::vector<Extent>& extents, Workspace& workspace) {
    SyntaxFile all;
    for (const Extent& extent : extents) {
      SourceFile& source = sources_[extent.file];
      if (source.text.empty()) {
        source = {std::string(files_[extent.file].first), std::string(files_[extent.file].second)};
      }
      const Fragment fragment{
          &source, std::string_view(source.text).substr(extent.begin, extent.end - extent.begin)};
      std::ranges::move(parse_declarations(fragment, workspace.diagnostics).declarations,
                        std::back_inserter(all.declarations));
    }
    return all;
  }

  /// The table's `fn` declarations, which any of its facts may call.
  const Module& helpers(Workspace& workspace) {
    if (helpers_ == nullptr) {
      auto module = std::make_unique<Module>(parse_all(functions_text_, workspace));
      module->define_all(workspace.diagnostics);
      declare_functions(*module, functions_);
      lower_functions({workspace, *module});
      throw_errors(workspace);
      helpers_ = std::move(module);
    }
    return *helpers_;
  }

  static void throw_errors(const Workspace& workspace) {
    if (workspace.diagnostics.error_count() != 0) {
      throw SourceError(workspace.diagnostics.errors().front());
    }
  }

  Files files_;
  /// Copied from `files_` on first use, for spans to point into.
  std::vector<SourceFile> sources_;
  const Registry& builtins_;
  std::vector<std::string_view> names_;
  std::unordered_map<std::string_view, std::vector<Extent>> ops_;
  std::vector<Extent> functions_text_;
  std::unique_ptr<Module> helpers_;
  std::deque<Function> functions_;
};

}  // namespace

std::shared_ptr<const OpTable> load_op_table(const Files& files, const Registry& builtins) {
  auto table = std::make_shared<TableFiles>(files, builtins);
  return std::make_shared<OpTable>(table->names(), [table](Symbol op) { return table->load(op); });
}

}  // namespace regraft::dsl
