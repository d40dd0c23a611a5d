#include <cstdlib>

#include "cli/run.h"

int main(int argc, char** argv) {
  // All output is flushed, and the kernel frees a large graph far faster than destructors would.
  std::_Exit(regraft::cli::run(argc, argv));
}
