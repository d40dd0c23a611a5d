const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const settings = workspace.getConfiguration("regraft");
  const plugins = settings.get("plugins").map((plugin) => `--plugin=${plugin}`);
  const server = { command: settings.get("program"), args: ["lsp", ...plugins] };
  client = new LanguageClient("regraft", "Regraft", server, { documentSelector: ["graft"] });
  return client.start();
};

exports.deactivate = () => client?.stop();
