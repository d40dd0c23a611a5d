// `lsp`: JSON-RPC, and the life cycle of the Language Server Protocol.
#include <map>

#include "tools/lsp/transport.h"
#include "tools/lsp/workspace.h"
#include "tools/tools.h"

namespace regraft::tools {
namespace lsp {
namespace {

enum class Code : std::int32_t {
  ParseError = -32700,
  InvalidRequest = -32600,
  MethodNotFound = -32601,
  InvalidParams = -32602,
  ServerNotInitialized = -32002,
  RequestFailed = -32803,
};

Json capabilities() {
  constexpr int kIncremental = 2;
  return {{"textDocumentSync", {{"openClose", true}, {"change", kIncremental}, {"save", true}}},
          {"completionProvider", {{"triggerCharacters", {".", "@", "("}}}},
          {"hoverProvider", true},
          {"definitionProvider", true},
          {"documentSymbolProvider", true},
          {"documentFormattingProvider", true}};
}

class Server {
 public:
  explicit Server(std::ostream& answers) : answers_(&answers) {}

  bool was_shut_down() const { return stage_ == Stage::ShutDown; }

  /// False for `exit`.
  bool handle(const std::string& content) {
    const Json message = Json::parse(without_lone_surrogates(content), nullptr, false);
    if (message.is_discarded()) return refuse(nullptr, Code::ParseError, "this is not JSON");
    const auto id = message.find("id");
    const auto method = message.find("method");
    const bool has_id = id != message.end() && (id->is_string() || id->is_number());
    if (method == message.end() || !method->is_string()) {
      if (message.contains("result") || message.contains("error")) return true;
      return refuse(has_id ? *id : Json(), Code::InvalidRequest, "this names no method");
    }
    const auto& name = method->get_ref<const std::string&>();
    if (name == "exit") return false;
    const Json none;
    const Json& params = message.contains("params") ? message.at("params") : none;
    try {
      has_id ? answer(*id, name, params) : take_note(name, params);
    } catch (const Json::exception& error) {
      report(has_id ? *id : none, Code::InvalidParams, error.what());
    } catch (const std::exception& error) {
      report(has_id ? *id : none, Code::RequestFailed, error.what());
    }
    return true;
  }

 private:
  enum class Stage : std::uint8_t { New, Running, ShutDown };

  void send(Json message) {
    message["jsonrpc"] = "2.0";
    write_message(*answers_, message.dump(-1, ' ', false, Json::error_handler_t::replace));
  }

  bool refuse(const Json& id, Code code, const std::string& why) {
    send({{"id", id}, {"error", {{"code", code}, {"message", why}}}});
    return true;
  }

  /// A notification gets no answer, so its failure goes to the editor's log.
  void report(const Json& id, Code code, const std::string& why) {
    if (id.is_null()) {
      send({{"method", "window/logMessage"}, {"params", {{"type", 1}, {"message", why}}}});
    } else {
      refuse(id, code, why);
    }
  }

  void answer(const Json& id, const std::string& method, const Json& params) {
    static const std::map<std::string, Json (Workspace::*)(const Json&)> kRequests = {
        {"textDocument/completion", &Workspace::completion},
        {"textDocument/hover", &Workspace::hover},
        {"textDocument/definition", &Workspace::definition},
        {"textDocument/documentSymbol", &Workspace::symbols},
        {"textDocument/formatting", &Workspace::formatting}};
    if (stage_ == Stage::New && method == "initialize") {
      stage_ = Stage::Running;
      const Json info = {{"name", "regraft"}, {"version", version()}};
      send({{"id", id}, {"result", {{"capabilities", capabilities()}, {"serverInfo", info}}}});
    } else if (stage_ == Stage::New) {
      refuse(id, Code::ServerNotInitialized, "'initialize' must come first");
    } else if (stage_ == Stage::ShutDown || method == "initialize") {
      refuse(id, Code::InvalidRequest, "it is too late for " + method);
    } else if (method == "shutdown") {
      stage_ = Stage::ShutDown;
      send({{"id", id}, {"result", nullptr}});
    } else if (const auto found = kRequests.find(method); found != kRequests.end()) {
      send({{"id", id}, {"result", (workspace_.*found->second)(params)}});
    } else {
      refuse(id, Code::MethodNotFound, "there is no method " + method);
    }
  }

  void take_note(const std::string& method, const Json& params) {
    static const std::map<std::string, std::vector<Json> (Workspace::*)(const Json&)> kNotes = {
        {"textDocument/didOpen", &Workspace::open},
        {"textDocument/didChange", &Workspace::change},
        {"textDocument/didSave", &Workspace::save},
        {"textDocument/didClose", &Workspace::close}};
    const auto found = kNotes.find(method);
    if (stage_ != Stage::Running || found == kNotes.end()) return;
    for (Json& diagnostics : (workspace_.*found->second)(params)) {
      send({{"method", "textDocument/publishDiagnostics"}, {"params", std::move(diagnostics)}});
    }
  }

  std::ostream* answers_;
  Stage stage_ = Stage::New;
  Workspace workspace_;
};

}  // namespace
}  // namespace lsp

bool serve_editor(std::istream& requests, std::ostream& answers) {
  lsp::Server server(answers);
  while (const std::optional<std::string> content = lsp::read_message(requests)) {
    if (!server.handle(*content)) break;
  }
  return server.was_shut_down();
}

}  // namespace regraft::tools
