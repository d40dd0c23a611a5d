#include <sys/resource.h>

#include <csignal>
#include <cstdlib>

#include "cli/run.h"

int main(int argc, char** argv) {
  // A limit on file sizes should give an error that cleans up, not a core dump.
  std::signal(SIGXFSZ, SIG_IGN);
  // A SavedModel may have thousands of files, and each copy stays open until all are complete.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  // All output is flushed, and the kernel frees a large graph far faster than destructors would.
  std::_Exit(regraft::cli::run(argc, argv));
}
