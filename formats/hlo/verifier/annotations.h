// The attributes in braces that rules see as text: `sharding`, `metadata` and their like.
#pragma once

#include <string_view>
#include <vector>

#include "formats/hlo/inference/site.h"

namespace regraft::hlo {

struct FrontendAttribute {
  std::string_view key;
  /// All of `key=value`.
  std::string_view text;
};

/// Those in a value of `frontend_attributes`, which may be null and must outlive them.
std::vector<FrontendAttribute> frontend_attributes(const Datum* value);

/// Throws `Error` if the attribute is one of these, and XLA would not read the value.
void check_annotation_syntax(std::string_view name, const Datum& value);

/// Whether a value of the type can be sharded so. It is true for a spelling that we cannot read.
bool sharding_fits(std::string_view sharding, Type type);

/// Throws `Skip` unless they fit the instruction, its stated type and the module.
void check_annotations(const Site& site);

}  // namespace regraft::hlo
