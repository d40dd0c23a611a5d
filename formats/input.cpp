#include "formats/input.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "regraft/error.h"

namespace regraft {
namespace {

[[noreturn]] void fail(std::string_view name) {
  throw Error(fmt::format("cannot read {}: {}", name, std::generic_category().message(errno)));
}

std::string read_to_end(int descriptor, std::string_view name) {
  std::string bytes;
  std::array<char, 1U << 16U> block{};
  while (const ssize_t count = ::read(descriptor, block.data(), block.size())) {
    if (count > 0) {
      bytes.append(block.data(), count);
    } else if (errno != EINTR) {
      fail(name);
    }
  }
  return bytes;
}

}  // namespace

std::shared_ptr<const Input> Input::open(const std::filesystem::path& path) {
  if (path == "-") return from_memory("<stdin>", read_to_end(STDIN_FILENO, "standard input"));

  const std::shared_ptr<Input> input(new Input);
  input->name_ = path.string();
  input->path_ = path;
  input->descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat status {};
  if (input->descriptor_ < 0 || ::fstat(input->descriptor_, &status) != 0) fail(input->name_);

  if (S_ISREG(status.st_mode) && status.st_size > 0) {
    const auto size = static_cast<std::size_t>(status.st_size);
    void* mapping = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, input->descriptor_, 0);
    if (mapping == MAP_FAILED) fail(input->name_);
    input->bytes_ = {static_cast<const char*>(mapping), size};
  } else {
    // Neither a pipe nor an empty file can be mapped.
    input->memory_ = read_to_end(input->descriptor_, input->name_);
    input->bytes_ = input->memory_;
    ::close(std::exchange(input->descriptor_, -1));
  }
  return input;
}

void Input::count_passed(std::size_t size) const {
  constexpr std::size_t kMostPassed = std::size_t{32} << 20U;
  passed_ += size;
  if (passed_ < kMostPassed || descriptor_ < 0) return;
  passed_ = 0;
  ::madvise(const_cast<char*>(bytes_.data()), bytes_.size(), MADV_DONTNEED);
}

std::shared_ptr<const Input> Input::from_memory(std::string name, std::string bytes) {
  const std::shared_ptr<Input> input(new Input);
  input->name_ = std::move(name);
  input->memory_ = std::move(bytes);
  input->bytes_ = input->memory_;
  return input;
}

Input::~Input() {
  if (descriptor_ < 0) return;
  if (!bytes_.empty()) ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
  ::close(descriptor_);
}

std::string_view Input::text() const {
  constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
  if (bytes_.starts_with("\xFF\xFE") || bytes_.starts_with("\xFE\xFF")) {
    throw Error(fmt::format("{} is in UTF-16; save it as UTF-8", name_));
  }
  return bytes_.substr(bytes_.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
}

}  // namespace regraft
