#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include "cli/commands.h"

namespace regraft::cli {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

class Stopwatch {
 public:
  /// The seconds since the last lap.
  double lap() {
    const Clock::time_point start = std::exchange(start_, Clock::now());
    return std::chrono::duration<double>(start_ - start).count();
  }

 private:
  Clock::time_point start_ = Clock::now();
};

/// A line on the terminal that appears once a run has taken a while, and goes when it ends.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (is_shown_) std::fputs("\r\x1b[K", stderr);
  }

  void update(std::size_t applications) {
    if (Clock::now() < due_) return;
    due_ = Clock::now() + 100ms;
    is_shown_ = true;
    fmt::print(stderr, "\rrewriting: {}", tools::counted(applications, "application"));
  }

 private:
  Clock::time_point due_ = Clock::now() + 1s;
  bool is_shown_ = false;
};

Report rewrite(Model& model, const Rules& rules, bool trace) {
  ProgressLine progress;
  ApplyOptions options;
  if (trace) {
    options.trace = [](std::string_view line) { fmt::print(stderr, "{}\n", line); };
  } else if (isatty(STDERR_FILENO) != 0) {
    options.progress = [&](std::size_t applications) { progress.update(applications); };
  }
  return model.apply(rules, options);
}

void print_summary(const Report& report, bool dry_run) {
  std::string text;
  for (const std::string& warning : report.warnings) text += fmt::format("warning: {}\n", warning);
  text +=
      fmt::format("{} -> {}{}\n", report.nodes_before, tools::counted(report.nodes_after, "node"),
                  dry_run ? " (dry run: nothing written)" : "");

  std::vector<Report::Count> counts = report.rules;
  std::erase_if(counts, [](const auto& count) { return count.applied + count.skipped == 0; });
  if (counts.empty() && !report.rules.empty()) {
    text += "  no rule applied; `regraft explain` tells why\n";
  }
  std::size_t width = 0;
  for (const Report::Count& count : counts) width = std::max(width, count.rule.size());
  for (const Report::Count& count : counts) {
    text += fmt::format("  {:{}}  {}{}\n", count.rule, width, count.applied,
                        count.skipped == 0 ? "" : fmt::format(" ({} skipped)", count.skipped));
  }
  std::fwrite(text.data(), 1, text.size(), stderr);
}

bool is_standard_output(std::string_view path) { return path == "-" || path == "/dev/stdout"; }

/// The report must not take the place of anything that the command reads, nor of its output.
void check_report(const Arguments& arguments, const Model& model, const Rules& rules) {
  tools::refuse_overwrite(arguments.report, model, &rules);
  std::error_code ignored;
  // The shell may have opened either file as standard output.
  const auto file = [](const std::string& path) { return path == "-" ? "/dev/stdout" : path; };
  const bool is_output =
      is_standard_output(arguments.report) && is_standard_output(arguments.output)
          ? !arguments.dry_run
          : fs::equivalent(file(arguments.report), file(arguments.output), ignored);
  if (is_output) {
    throw Error(
        fmt::format("the report would overwrite {}; give it another name", arguments.output));
  }
}

}  // namespace

Status apply(const Arguments& arguments) {
  if (arguments.output.empty() && !arguments.dry_run) {
    throw Error("apply needs -o OUTPUT, or --dry-run");
  }
  const tools::Route route =
      tools::route(arguments.input, arguments.output, arguments.model.format);
  const Rules rules = api::load_rules(arguments.rules, arguments.settings, route.dialect)
                          .without(arguments.skipped);
  std::optional<tools::TextFile> report_file;
  if (!arguments.report.empty()) report_file.emplace(arguments.report);

  Stopwatch stopwatch;
  tools::Seconds seconds;
  Model& model =
      read_model(arguments.input, {route.input_format, arguments.model.keep}, arguments.interface);
  if (report_file) check_report(arguments, model, rules);
  seconds.read = stopwatch.lap();
  const Report report = rewrite(model, rules, arguments.trace);
  seconds.rewrite = stopwatch.lap();
  if (!arguments.dry_run) {
    api::write(model, arguments.output, route.output_format,
               is_standard_output(arguments.report) ? "" : arguments.report);
  }
  seconds.write = stopwatch.lap();

  if (report_file) report_file->commit(tools::to_json(report, seconds) + '\n');
  print_summary(report, arguments.dry_run);
  return kSuccess;
}

}  // namespace regraft::cli
