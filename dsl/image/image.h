// Op tables and rule sets as bytes, which the build makes of the shipped ones. A run reads only the
// ops that its graph has and the rules that could match there, and parses nothing.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/program/program.h"
#include "engine/program/rule_outline.h"

namespace regraft {
class Registry;
}

namespace regraft::dsl {

struct DialectTable {
  std::string dialect;
  std::shared_ptr<const OpTable> ops;
};

/// Each program must be for one of the dialects. Throws `Error` if one holds data of a graph.
std::string write_image(std::span<const DialectTable> tables,
                        std::span<const std::shared_ptr<const Program>> programs,
                        const Registry& builtins);

/// Reads what `write_image` of this same build made, and trusts it. Safe to use from several
/// threads. It must outlive all that it gives, and the bytes and the builtins must outlive it.
class Image {
 public:
  Image(const char* bytes, const Registry& builtins);

  /// Null if there is none.
  std::shared_ptr<const OpTable> op_table(std::string_view dialect);
  /// Null if there is none. It has what a run needs and no more: a dialect, ops, params, and a
  /// `main` whose rules are outlines.
  std::shared_ptr<const Program> program(std::string_view name);

 private:
  class Reader;
  template <class Part>
  using ByPiece = std::unordered_map<std::uint32_t, Part>;

  const char* bytes_;
  const Registry& builtins_;
  std::recursive_mutex mutex_;
  ByPiece<std::shared_ptr<const OpTable>> tables_;
  ByPiece<std::shared_ptr<const Program>> programs_;
  ByPiece<RuleOutline> outlines_;
  ByPiece<Rule> rules_;
  ByPiece<Function> functions_;
  ByPiece<SourceFile> files_;
};

}  // namespace regraft::dsl
