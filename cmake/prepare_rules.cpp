// Run by the build: writes the image of the shipped op tables and rule sets to the given file.
#include <fmt/core.h>

#include <exception>
#include <fstream>

#include "api/library.h"

/// This program has none, so it loads everything from text.
extern "C" const char* const regraft_shipped_image = nullptr;

int main(int argc, char** argv) try {
  if (argc != 2) throw regraft::Error("usage: regraft_prepare FILE");
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(argv[1], std::ios::binary);
  file << regraft::api::image_of_shipped_files();
  file.close();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
