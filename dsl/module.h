// One rule file, and the names that it can use.
#pragma once

#include <array>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "dsl/diagnostics.h"
#include "dsl/syntax.h"
#include "engine/program/program.h"

namespace regraft::dsl {

class Module;

/// Each kind of use has names of its own. A step is a rule or a pass.
enum class Space : std::uint8_t { Param, Function, Pattern, Step };

/// A named declaration, and what lowering has made of it.
struct Definition {
  const Declaration* declaration = nullptr;
  /// Where its own names are looked up. For `import ... as`, the imported file.
  const Module* home = nullptr;
  Datum value;
  Function* function = nullptr;
  Rule* rule = nullptr;

  const Syntax& syntax() const { return declaration->syntax; }
  const std::string& name() const;
};

/// A file sees its own declarations and, where they do not hide them, all that its imports see.
class Module {
 public:
  struct Import {
    const Declaration* declaration = nullptr;
    const Module* module = nullptr;
  };

  explicit Module(SyntaxFile file) : file_(std::move(file)) {}
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  const SyntaxFile& file() const { return file_; }

  /// Whether it says `dialect any`.
  bool is_generic() const { return generic_; }

  /// Enters the file's own declarations. Call it before `import`.
  void define_all(Diagnostics& diagnostics);
  /// `other` is null for an import that failed, which may have held any name.
  void import(const Declaration& declaration, const Module* other, Diagnostics& diagnostics);
  /// Those that did not fail.
  const std::vector<Import>& imports() const { return imports_; }

  /// Those of this file, in order.
  std::deque<Definition>& definitions() { return definitions_; }
  const std::deque<Definition>& definitions() const { return definitions_; }

  /// Null if there is none. A name that two imports define is reported.
  const Definition* find(Space space, const Syntax& name, Diagnostics& diagnostics) const;
  /// Its `pass main`, or null.
  const Definition* main() const;
  std::vector<std::string_view> names(Space space) const;
  /// Whether the name may have been lost to an error that is already reported.
  bool may_have_lost(std::string_view name) const;

 private:
  struct Entry {
    const Definition* definition = nullptr;
    /// Another import's definition of the same name.
    const Definition* rival = nullptr;
    bool imported = false;
  };
  using Table = std::unordered_map<std::string_view, Entry>;

  void define(Space space, const Declaration& declaration, const Module& home,
              Diagnostics& diagnostics);
  const Table& table(Space space) const { return tables_[static_cast<std::size_t>(space)]; }

  SyntaxFile file_;
  std::deque<Definition> definitions_;
  std::vector<Import> imports_;
  std::array<Table, 4> tables_;
  std::unordered_set<std::string_view> lost_;
  bool lost_import_ = false;
  bool generic_ = false;
};

}  // namespace regraft::dsl
