// The command line's grammar. This is the one file that includes CLI11.
#include "cli/run.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "api/host.h"
#include "cli/commands.h"

namespace regraft::cli {
namespace {

using Sink = std::function<void(const std::string&)>;

/// An option that takes one value each time, in the order of the command line.
void add_repeated(CLI::App& app, const std::string& names, const std::string& value,
                  const std::string& description, const Sink& sink) {
  app.add_option_function<std::string>(names, sink, description)
      ->type_name(value)
      ->trigger_on_parse();
}

CLI::Option* add_text(CLI::App& app, const std::string& names, const std::string& value,
                      const std::string& description, std::string& target) {
  return app.add_option(names, target, description)->type_name(value);
}

void add_operand(CLI::App& app, const std::string& name, const std::string& description,
                 std::string& target) {
  add_text(app, name, "", description, target)->required();
}

void add_list(CLI::App& app, const std::string& names, const std::string& value,
              const std::string& description, std::vector<std::string>& target) {
  add_repeated(app, names, value, description,
               [&](const std::string& text) { target.push_back(text); });
}

void add_skips(CLI::App& app, Arguments& arguments) {
  add_list(app, "--skip", "NAME", "Turn off a rule or a pass; may be repeated", arguments.skipped);
}

void add_settings(CLI::App& app, Arguments& arguments) {
  add_repeated(app, "--set", "KEY=VALUE", "Set a param", [&](const std::string& setting) {
    const std::size_t split = setting.find('=');
    if (split == std::string::npos || split == 0) {
      throw Error(fmt::format("--set takes KEY=VALUE, not '{}'", setting));
    }
    const std::string key = setting.substr(0, split);
    std::erase_if(arguments.settings, [&](const auto& earlier) { return earlier.first == key; });
    arguments.settings.emplace_back(key, setting.substr(split + 1));
  });
}

void add_rules(CLI::App& app, Arguments& arguments) {
  add_repeated(app, "-r,--rules", "RULES", "A rule file, or a shipped name; may be repeated",
               [&](const std::string& name) { arguments.rules.push_back({name}); });
  add_repeated(app, "-e", "TEXT", "The clauses of one rule: 'match ... rewrite ...'",
               [&](const std::string& text) {
                 arguments.rules.push_back({text, true});
               });
  add_settings(app, arguments);
  add_skips(app, arguments);
}

void add_format(CLI::App& app, Arguments& arguments) {
  add_text(app, "--format", "FORMAT",
           "hlo, mlir, hlo.pb, pb, pbtxt, meta, savedmodel, onnx or onnxtxt",
           arguments.model.format);
}

void add_reading(CLI::App& app, Arguments& arguments) {
  add_format(app, arguments);
  add_list(app, "--keep", "NAME", "A TensorFlow node or ONNX value that must stay",
           arguments.model.keep);
}

void add_interface(CLI::App& app, InterfaceOptions& options) {
  add_list(app, "--dim", "NAME=SIZE", "Give a named dim a size", options.dims);
  add_list(app, "--shape", "NAME=DIMS", "Set an input's shape, as in x=1,128", options.shapes);
  add_list(app, "--inputs", "A,B", "Cut the model so that these values are inputs", options.inputs);
  add_list(app, "--outputs", "C,D", "Cut it so that these are its outputs", options.outputs);
  add_list(app, "--rename", "OLD=NEW", "Rename an input or an output", options.renames);
}

void add_input(CLI::App& app, Arguments& arguments) {
  add_operand(app, "INPUT", "The graph; - is standard input", arguments.input);
  add_reading(app, arguments);
  add_interface(app, arguments.interface);
}

CLI::Option* add_rule_sets(CLI::App& app, Arguments& arguments) {
  return app.add_option("RULES", arguments.rule_sets, "Rule files or shipped names")->type_name("");
}

void add_picture(CLI::App& app, Arguments& arguments) {
  add_text(app, "-o,--output", "PICTURE", "Draw a .dot or .svg file", arguments.output);
}

void declare_apply(CLI::App& app, Arguments& arguments) {
  add_rules(app, arguments);
  add_text(app, "-o,--output", "OUTPUT", "Where to write; may be INPUT, or - for standard output",
           arguments.output);
  app.add_flag("--trace", arguments.trace, "Print each application, and why any is skipped");
  app.add_flag("--dry-run", arguments.dry_run, "Write no graph");
  add_text(app, "--report", "FILE", "Write the summary as JSON", arguments.report);
  add_input(app, arguments);
}

void declare_find(CLI::App& app, Arguments& arguments) {
  add_operand(app, "PATTERN", "Such as 'Add(MatMul(x, w), b)'", arguments.pattern);
  add_text(app, "--where", "EXPR", "A condition on the pattern's names", arguments.where);
  app.add_flag("--json", arguments.json, "Print the matches as JSON");
  add_input(app, arguments);
}

void declare_explain(CLI::App& app, Arguments& arguments) {
  add_rules(app, arguments);
  add_text(app, "--rule", "NAME", "Only this rule", arguments.rule);
  add_text(app, "--at", "NODE", "Only at this node", arguments.focus.node);
  add_input(app, arguments);
}

void declare_check(CLI::App& app, Arguments& arguments) {
  add_rule_sets(app, arguments)->required();
  add_format(app, arguments);
}

void declare_fmt(CLI::App& app, Arguments& arguments) {
  app.add_option("FILES", arguments.rule_sets, "Rule files; - is standard input")
      ->type_name("")
      ->required();
  app.add_flag("--check", arguments.dry_run,
               "Change nothing, and name the files that would change");
}

void declare_lsp(CLI::App& app, Arguments& /*arguments*/) {
  app.add_flag("--stdio")->description("Use standard input and output, as it always does");
}

void declare_test(CLI::App& app, Arguments& arguments) {
  add_rule_sets(app, arguments);
  add_repeated(app, "-r,--rules", "RULES", "The same as an operand",
               [&](const std::string& name) { arguments.rules.push_back({name}); });
  add_text(app, "--emit", "DIR", "Write each test's graph before and after", arguments.emit);
  add_settings(app, arguments);
  add_skips(app, arguments);
  add_reading(app, arguments);
}

void declare_show(CLI::App& app, Arguments& arguments) {
  CLI::Option* around =
      add_text(app, "--around", "NODE", "Only the part near this node", arguments.focus.node);
  app.add_option("--depth", arguments.focus.depth, "How many edges up that part reaches (2)")
      ->type_name("N")
      ->needs(around);
  add_picture(app, arguments);
  add_input(app, arguments);
}

void declare_diff(CLI::App& app, Arguments& arguments) {
  add_operand(app, "BEFORE", "A graph", arguments.input);
  add_operand(app, "AFTER", "A graph of the same dialect", arguments.other_input);
  add_picture(app, arguments);
  add_reading(app, arguments);
}

void declare_analyze(CLI::App& app, Arguments& arguments) {
  add_operand(app, "NAME", "One of those that `regraft list` gives", arguments.analysis);
  add_repeated(app, "-r,--rules", "RULES", "A rule set whose params and ops the analysis reads",
               [&](const std::string& name) { arguments.rules.push_back({name}); });
  add_settings(app, arguments);
  add_input(app, arguments);
}

void declare_list(CLI::App& app, Arguments& arguments) {
  add_repeated(app, "RULES", "", "A rule file, or a shipped name",
               [&](const std::string& name) { arguments.rule_sets.push_back(name); });
}

void declare_trials(CLI::App& app, Arguments& arguments) {
  add_rule_sets(app, arguments)->required();
  add_text(app, "--rule", "NAME", "Only this rule", arguments.rule);
  add_list(app, "--model", "FILE", "A graph whose matches are varied", arguments.models);
  add_settings(app, arguments);
  add_skips(app, arguments);
  add_format(app, arguments);
}

struct Command {
  const char* name;
  /// Empty for one that is not meant for people.
  const char* description;
  void (*declare)(CLI::App&, Arguments&);
  Status (*run)(const Arguments&);
};

constexpr auto kCommands = std::to_array<Command>({
    {"apply", "Rewrite a graph by rules; with none, copy or convert it", declare_apply, apply},
    {"find", "List the nodes that match a pattern", declare_find, find},
    {"explain", "Tell where rules match, and why not elsewhere", declare_explain, explain},
    {"check", "Report the errors and warnings in rule files", declare_check, check},
    {"fmt", "Give rule files the standard layout", declare_fmt, format},
    {"lsp", "Serve an editor, as a language server for rule files", declare_lsp, serve_editor},
    {"test", "Run the tests in rule files", declare_test, test},
    {"show", "Print a graph in the syntax of rules, or draw it", declare_show, show},
    {"diff", "Compare two graphs, in text or in a picture", declare_diff, diff},
    {"analyze", "Print the result of an analysis as JSON", declare_analyze, analyze},
    {"list", "List the shipped rule sets and builtins, or a set's contents", declare_list, list},
    {"serve-trials", "", declare_trials, serve_trials},
});

void add_plugins(CLI::App& app, std::vector<std::string>& plugins) {
  add_repeated(app, "--plugin", "FILE", "Load more builtins, from a .so or a .py; may be repeated",
               [&](const std::string& library) { plugins.push_back(library); });
}

/// An input that changes can cause any error, and is the one to report.
Status run_command(const Command& command, const Arguments& arguments) {
  return static_cast<Status>(tools::run_guarded([&]() -> int {
    try {
      return command.run(arguments);
    } catch (const std::exception&) {
      verify_inputs();
      throw;
    }
  }));
}

void lift_limits() {
  // A limit on file sizes should give an error that cleans up, not a core dump.
  std::signal(SIGXFSZ, SIG_IGN);
  // A SavedModel may have thousands of files, and each copy stays open until all are complete.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

bool needs_python(const Arguments& arguments, const std::vector<std::string>& plugins) {
  std::vector<std::string> graphs = arguments.models;
  graphs.insert(graphs.end(), {arguments.input, arguments.other_input, arguments.output});
  return std::ranges::any_of(plugins, api::is_script) ||
         std::ranges::any_of(graphs, [&](const std::string& path) {
           return !path.empty() && api::is_converted(path, arguments.model.format);
         });
}

Status dispatch(int argc, char** argv) {
  // Their arguments are the Python package's to parse.
  if (argc > 1 && std::string_view(argv[1]) == "verify") return run_in_python("verify", argv + 2);
  if (argc > 1 && std::string_view(argv[1]) == "refute") return refute(argv + 2);

  Arguments arguments;
  std::vector<std::string> plugins;
  CLI::App app("Regraft rewrites HLO, TensorFlow and ONNX graphs by rules.", "regraft");
  app.footer("Exit status: 0; 1 for no match, a failed test or a difference; 2 for an error.");
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.set_version_flag("--version", fmt::format("regraft {}", version()));
  app.require_subcommand(0, 1);
  add_plugins(app, plugins);
  for (const Command& command : kCommands) {
    CLI::App* parser = app.add_subcommand(command.name, command.description);
    parser->group(*command.description == '\0' ? "" : "Commands");
    // Only the command that is given pays for declaring its options.
    parser->preparse_callback([&, parser](std::size_t) {
      command.declare(*parser, arguments);
      add_plugins(*parser, plugins);
    });
  }
  app.add_subcommand("verify", "Run two models and compare their results; needs the Python package")
      ->group("Commands");
  app.add_subcommand("refute", "Find a graph on which a rule is wrong; needs the Python package")
      ->group("Commands");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return kSuccess;
  } catch (const CLI::ParseError& error) {
    const auto given = app.get_subcommands();
    throw Error(fmt::format("{}; see `regraft {}--help`", error.what(),
                            given.empty() ? "" : given.front()->get_name() + ' '));
  }

  if (!api::has_host() && needs_python(arguments, plugins))
    return run_in_python("hosted", argv + 1);
  for (const std::string& library : plugins) load_plugin(library);
  for (const Command& command : kCommands) {
    if (app.got_subcommand(command.name)) return run_command(command, arguments);
  }
  fmt::print(stderr, "{}", app.help());
  return kFailure;
}

}  // namespace

int run(int argc, char** argv) {
  lift_limits();
  std::string message;
  try {
    const Status status = dispatch(argc, argv);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    message = "cannot write standard output: " + std::generic_category().message(errno);
  } catch (const std::bad_alloc&) {
    message = "out of memory";
  } catch (const std::exception& error) {
    message = error.what();
  }
  std::fflush(stdout);
  // Editors jump to a "file:line:column" only at the start of a line, and those come with a caret.
  if (message.find('\n') == std::string::npos) message.insert(0, "regraft: ");
  message += '\n';
  std::fwrite(message.data(), 1, message.size(), stderr);
  return kFailure;
}

}  // namespace regraft::cli
