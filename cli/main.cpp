#include <sys/mman.h>

#include <cstdlib>
#include <memory>

#include "cli/run.h"

namespace {

/// Asks Linux to back what is allocated next with one huge page. Most runs need no more, and a
/// fault for each small page takes a seventh of their time. Where the allocator is not glibc's, or
/// the kernel ignores the advice, this only leaves a block unused.
void start_heap_in_huge_page() {
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  // Once glibc has freed a larger block, it takes the next from the heap and does not give it back.
  static void* volatile block = std::malloc(3 * kHugePage);
  std::free(block);
  std::size_t room = 2 * kHugePage;
  block = std::malloc(room);
  void* start = block;
  if (start == nullptr) return;
  madvise(std::align(kHugePage, kHugePage, start, room), kHugePage, MADV_HUGEPAGE);
  block = std::realloc(block, 2 * kHugePage - room + 1);
}

}  // namespace

int main(int argc, char** argv) {
  start_heap_in_huge_page();
  // All output is flushed, and the kernel frees a large graph far faster than destructors would.
  std::_Exit(regraft::cli::run(argc, argv));
}
