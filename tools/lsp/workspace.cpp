#include "tools/lsp/workspace.h"

#include <fmt/core.h>

#include <algorithm>

#include "dsl/layout/layout.h"
#include "regraft/characters.h"
#include "tools/lsp/lines.h"
#include "tools/lsp/scope.h"
#include "tools/lsp/transport.h"

namespace regraft::tools::lsp {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Position, line, character)

namespace {

constexpr int kError = 1;
constexpr int kWarning = 2;

const std::string& uri_in(const Json& params) {
  return params.at("textDocument").at("uri").get_ref<const std::string&>();
}

Json range_of(const Lines& lines, std::size_t begin, std::size_t end) {
  return {{"start", lines.position(begin)}, {"end", lines.position(end)}};
}

/// A byte-order mark counts as a character in the editor, so a space stands in for it.
std::string unmarked(std::string_view text) {
  const std::string_view rest = without_byte_order_mark(text);
  return (rest.size() < text.size() ? " " : "") + std::string(rest);
}

/// The protocol's SymbolKind, and the keyword; nothing for what is no symbol.
std::optional<std::pair<int, const char*>> symbol_kind(dsl::Syntax::Kind kind) {
  using Kind = dsl::Syntax::Kind;
  switch (kind) {
    case Kind::Pass: return {{2, "pass"}};
    case Kind::Op: return {{5, "op"}};
    case Kind::Rule: return {{6, "rule"}};
    case Kind::Pattern: return {{11, "pattern"}};
    case Kind::Function: return {{12, "fn"}};
    case Kind::Param: return {{13, "param"}};
    case Kind::Broken: return {{21, ""}};
    case Kind::Test: return {{24, "test"}};
    default: return std::nullopt;
  }
}

Json diagnostics_of(const Analysis& analysis) {
  const Lines lines(analysis.file().text);
  Json diagnostics = Json::array();
  for (const dsl::Finding& finding : analysis.findings()) {
    diagnostics.push_back({{"range", range_of(lines, finding.begin, finding.end)},
                           {"severity", finding.is_warning ? kWarning : kError},
                           {"source", "regraft"},
                           {"message", finding.message}});
  }
  return diagnostics;
}

}  // namespace

Workspace::Document& Workspace::document(const Json& params) {
  const auto found = documents_.find(uri_in(params));
  if (found == documents_.end()) throw Error(fmt::format("{} is not open", uri_in(params)));
  return found->second;
}

const Analysis& Workspace::analysis(const Json& params) {
  Document& open = document(params);
  if (!open.analysis) open.analysis = std::make_unique<Analysis>(open.path, buffers_);
  return *open.analysis;
}

Cursor Workspace::cursor(const Json& params) {
  const Analysis& current = analysis(params);
  return cursor_at(current, Lines(current.file().text).offset(params.at("position")));
}

std::vector<Json> Workspace::refresh(const std::string& changed) {
  std::vector<Json> published;
  for (auto& [uri, open] : documents_) {
    if (open.analysis && !open.analysis->reads(changed)) continue;
    open.analysis = std::make_unique<Analysis>(open.path, buffers_);
    published.push_back(
        {{"uri", uri}, {"version", open.version}, {"diagnostics", diagnostics_of(*open.analysis)}});
  }
  return published;
}

std::vector<Json> Workspace::open(const Json& params) {
  const Json& item = params.at("textDocument");
  const std::string path = path_of_uri(uri_in(params));
  const std::string identity = identity_of(path);
  buffers_[identity] = unmarked(item.at("text").get_ref<const std::string&>());
  documents_[uri_in(params)] = {path, identity, item.value("version", 0)};
  return refresh(identity);
}

std::vector<Json> Workspace::change(const Json& params) {
  Document& changed = document(params);
  std::string& text = buffers_.at(changed.identity);
  for (const Json& edit : params.at("contentChanges")) {
    const auto& inserted = edit.at("text").get_ref<const std::string&>();
    if (const auto range = edit.find("range"); range != edit.end() && !range->is_null()) {
      const Lines lines(text);
      const std::size_t begin = lines.offset(range->at("start"));
      text.replace(begin, std::max(begin, lines.offset(range->at("end"))) - begin, inserted);
    } else {
      text = unmarked(inserted);
    }
  }
  changed.version = params.at("textDocument").value("version", 0);
  return refresh(changed.identity);
}

std::vector<Json> Workspace::save(const Json& params) { return refresh(document(params).identity); }

std::vector<Json> Workspace::close(const Json& params) {
  const std::string identity = document(params).identity;
  documents_.erase(uri_in(params));
  const auto shares_file = [&](const auto& other) { return other.second.identity == identity; };
  if (std::ranges::none_of(documents_, shares_file)) buffers_.erase(identity);
  std::vector<Json> published = refresh(identity);
  published.push_back({{"uri", uri_in(params)}, {"diagnostics", Json::array()}});
  return published;
}

Json Workspace::completion(const Json& params) {
  const Cursor here = cursor(params);
  const Lines lines(analysis(params).file().text);
  const Json replaced = range_of(lines, here.token.begin, here.token.end());
  Json items = Json::array();
  for (const Name& name : names_at(analysis(params), here)) {
    const bool is_keyword_argument =
        name.kind == Name::Kind::Attribute && here.previous != "." && here.next != "=";
    Json item = {
        {"label", name.label},
        {"kind", name.kind},
        {"sortText", fmt::format("{:05}", items.size())},
        {"textEdit",
         {{"range", replaced}, {"newText", name.label + (is_keyword_argument ? "=" : "")}}}};
    if (!name.signature.empty()) item["detail"] = name.signature;
    if (!name.documentation.empty()) item["documentation"] = name.documentation;
    items.push_back(std::move(item));
  }
  return {{"isIncomplete", false}, {"items", std::move(items)}};
}

Json Workspace::hover(const Json& params) {
  const Cursor here = cursor(params);
  const std::optional<Name> name = meaning_at(analysis(params), here);
  if (!name) return nullptr;
  // Plain text, so that no comment or string of a user's is taken for markup.
  const std::string text =
      name->signature + (name->documentation.empty() ? "" : "\n\n") + name->documentation;
  const Lines lines(analysis(params).file().text);
  return {{"contents", {{"kind", "plaintext"}, {"value", text}}},
          {"range", range_of(lines, here.token.begin, here.token.end())}};
}

Json Workspace::definition(const Json& params) {
  const std::optional<Name> name = meaning_at(analysis(params), cursor(params));
  if (!name || name->origin.file.empty()) return nullptr;
  const Origin& origin = name->origin;
  const std::filesystem::path path =
      origin.is_shipped ? shipped_.path_of(origin.file) : origin.file;
  const bool is_here = !origin.is_shipped && origin.file == document(params).path;
  return {{"uri", is_here ? uri_in(params) : uri_of_path(path.lexically_normal().string())},
          {"range", range_of(Lines(origin.text), origin.begin, origin.end)}};
}

Json Workspace::symbols(const Json& params) {
  const Lines lines(analysis(params).file().text);
  Json found = Json::array();
  for (const dsl::Declaration& declaration : analysis(params).module().file().declarations) {
    const auto kind = symbol_kind(declaration.syntax.kind);
    if (!kind) continue;
    const dsl::Syntax& name = declaration.name();
    const Span& whole =
        declaration.syntax.span.file != nullptr ? declaration.syntax.span : name.span;
    // The protocol forbids a blank name, which a test may have.
    const bool is_blank = std::ranges::all_of(name.text, is_space);
    found.push_back({{"name", is_blank ? name.span.text() : std::string_view(name.text)},
                     {"kind", kind->first},
                     {"detail", kind->second},
                     {"range", range_of(lines, whole.begin, whole.end)},
                     {"selectionRange", range_of(lines, name.span.begin, name.span.end)}});
  }
  return found;
}

Json Workspace::formatting(const Json& params) {
  const SourceFile& file = analysis(params).file();
  try {
    const std::string text = dsl::laid_out(file);
    if (text == file.text) return Json::array();
    return Json::array(
        {{{"range", range_of(Lines(file.text), 0, file.text.size())}, {"newText", text}}});
  } catch (const SourceError&) {
    return nullptr;  // The diagnostics already say why.
  }
}

}  // namespace regraft::tools::lsp
