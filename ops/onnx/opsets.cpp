#include "ops/onnx/opsets.h"

#include <map>

namespace regraft::onnx {

bool is_beyond_table(std::string_view domain, int version) {
  static const std::map<std::string_view, int> newest = {{"", kNewestOpset},
                                                         {"ai.onnx.ml", 5},
                                                         {"ai.onnx.preview", 1},
                                                         {"ai.onnx.preview.training", 1}};
  const auto found = newest.find(domain);
  return found != newest.end() && version > found->second;
}

}  // namespace regraft::onnx
