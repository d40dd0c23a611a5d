#pragma once

#include "formats/format.h"
#include "formats/tf/model.h"

namespace regraft::tf {

/// `is_text` says that the input is in protobuf's text format.
std::unique_ptr<Graph> read_model(std::shared_ptr<const Input> input, Container container,
                                  bool is_text, const ReadOptions& options);
std::unique_ptr<Graph> create_model(const ReadOptions& options);

}  // namespace regraft::tf
