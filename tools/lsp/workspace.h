// The open documents, and the answers to an editor's questions about them.
#pragma once

#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tools/lsp/analysis.h"
#include "tools/lsp/cursor.h"
#include "tools/lsp/shipped_copy.h"

namespace regraft::tools::lsp {

using Json = nlohmann::json;

/// Each member takes the params of the protocol's message of that name, and throws if they are
/// wrong.
class Workspace {
 public:
  /// These give the diagnostics to publish: the document's, and those of the ones that import it.
  std::vector<Json> open(const Json& params);
  std::vector<Json> change(const Json& params);
  std::vector<Json> save(const Json& params);
  std::vector<Json> close(const Json& params);

  Json completion(const Json& params);
  Json hover(const Json& params);
  Json definition(const Json& params);
  Json symbols(const Json& params);
  Json formatting(const Json& params);

 private:
  struct Document {
    std::string path;
    std::string identity;
    int version = 0;
    std::unique_ptr<Analysis> analysis;
  };

  Document& document(const Json& params);
  const Analysis& analysis(const Json& params);
  Cursor cursor(const Json& params);
  std::vector<Json> refresh(const std::string& changed);

  /// By URI.
  std::map<std::string, Document> documents_;
  Buffers buffers_;
  ShippedCopy shipped_;
};

}  // namespace regraft::tools::lsp
