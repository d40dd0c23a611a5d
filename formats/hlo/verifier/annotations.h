// The attributes in braces that rules see as text: `sharding`, `metadata` and their like.
#pragma once

#include <string_view>

#include "formats/hlo/inference/site.h"

namespace regraft::hlo {

/// Throws `Error` if the attribute is one of these, and XLA would not read the value.
void check_annotation_syntax(std::string_view name, const Datum& value);

/// Whether a value of the type can be sharded so. It is true for a spelling that we cannot read.
bool sharding_fits(std::string_view sharding, Type type);

/// Throws `Skip` unless those that describe the instruction's result fit its stated type.
void check_annotations(const Site& site);

}  // namespace regraft::hlo
