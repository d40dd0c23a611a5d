#include "tools/show/graphviz.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "regraft/error.h"

namespace regraft::tools {
namespace {

[[noreturn]] void fail(std::string_view doing, int error) {
  throw Error(fmt::format("{}: {}", doing, std::generic_category().message(error)));
}

/// Nameless, so that nothing is left behind. Unlike two pipes, two of these cannot deadlock.
auto scratch_file() {
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  if (!file) fail("cannot make a temporary file for Graphviz", errno);
  return file;
}

}  // namespace

std::string to_svg(std::string_view dot) {
  const auto source = scratch_file();
  const auto result = scratch_file();
  std::fwrite(dot.data(), 1, dot.size(), source.get());
  if (std::fflush(source.get()) != 0) fail("cannot write a temporary file for Graphviz", errno);
  std::rewind(source.get());

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(source.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(result.get()), STDOUT_FILENO);
  const std::array<const char*, 3> command = {"dot", "-Tsvg", nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, command[0], &actions, nullptr,
                                 const_cast<char* const*>(command.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    fail("an .svg picture needs Graphviz, a .dot one does not; cannot run dot", error);
  }
  int status = 0;
  if (waitpid(child, &status, 0) < 0 || status != 0) throw Error("Graphviz's dot failed");

  std::string svg(lseek(fileno(result.get()), 0, SEEK_END), '\0');
  if (pread(fileno(result.get()), svg.data(), svg.size(), 0) != std::ssize(svg)) {
    fail("cannot read Graphviz's output", errno);
  }
  return svg;
}

}  // namespace regraft::tools
