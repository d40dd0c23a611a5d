#include "formats/io/input.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "formats/io/mapping.h"
#include "regraft/characters.h"
#include "regraft/error.h"

namespace regraft {
namespace {

/// A shorter file is copied, which costs next to nothing and leaves it free to change.
constexpr std::size_t kShortestMapped = std::size_t{1} << 20U;

[[noreturn]] void fail(std::string_view name) {
  throw Error(fmt::format("cannot read {}: {}", name, std::generic_category().message(errno)));
}

FileStamp::State state_of(const struct stat& status) {
  return {status.st_dev, status.st_ino, static_cast<std::uint64_t>(status.st_size),
          status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

FileStamp::State state_of(int descriptor) {
  struct stat status {};
  return ::fstat(descriptor, &status) == 0 ? state_of(status) : FileStamp::State();
}

std::string read_to_end(int descriptor, std::string_view name, std::size_t expected = 0) {
  std::string bytes;
  bytes.reserve(expected);
  std::array<char, 1U << 14U> block{};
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

FileStamp FileStamp::of(const std::filesystem::path& path) {
  struct stat status {};
  return {std::filesystem::absolute(path),
          ::stat(path.c_str(), &status) == 0 ? state_of(status) : State()};
}

void FileStamp::fail() const {
  throw Error(fmt::format("{} has changed since the model was read", path.string()));
}

Input::Input() = default;

std::shared_ptr<const Input> Input::open(const std::filesystem::path& path) {
  if (path == "-") return from_memory("<stdin>", read_to_end(STDIN_FILENO, "standard input"));

  const std::shared_ptr<Input> input(new Input);
  input->name_ = path.string();
  input->descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat status {};
  if (input->descriptor_ < 0 || ::fstat(input->descriptor_, &status) != 0) fail(input->name_);
  input->stamp_ = {std::filesystem::absolute(path), state_of(status)};

  const std::size_t size = S_ISREG(status.st_mode) ? status.st_size : 0;
  if (size < kShortestMapped) {
    input->memory_ = read_to_end(input->descriptor_, input->name_, size);
    input->bytes_ = input->memory_;
    if (size > 0) input->verify();
    ::close(std::exchange(input->descriptor_, -1));
    return input;
  }
  try {
    input->mapping_ = std::make_unique<Mapping>(input->descriptor_, size);
  } catch (const std::system_error& error) {
    throw Error(fmt::format("cannot read {}: {}", input->name_, error.code().message()));
  }
  input->bytes_ = input->mapping_->bytes();
  return input;
}

std::shared_ptr<const Input> Input::reopen(const FileStamp& stamp) {
  // What has taken the file's place may be a pipe, on which `open` would wait.
  if (!stamp.is_current()) stamp.fail();
  auto input = open(stamp.path);
  if (input->stamp_.state != stamp.state) stamp.fail();
  return input;
}

void Input::verify() const {
  if (descriptor_ >= 0 && state_of(descriptor_) != stamp_.state) stamp_.fail();
  if (mapping_ && mapping_->has_faulted()) {
    throw Error(fmt::format("cannot read {} to its end", name_));
  }
  for (const auto& other : held_) other->verify();
}

void Input::give_back_pages() const {
  passed_ = 0;
  if (mapping_) mapping_->evict();
}

std::shared_ptr<const Input> Input::from_memory(std::string name, std::string bytes) {
  const std::shared_ptr<Input> input(new Input);
  input->name_ = std::move(name);
  input->memory_ = std::move(bytes);
  input->bytes_ = input->memory_;
  return input;
}

Input::~Input() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::string_view Input::text() const {
  if (bytes_.starts_with("\xFF\xFE") || bytes_.starts_with("\xFE\xFF")) {
    throw Error(fmt::format("{} is in UTF-16; save it as UTF-8", name_));
  }
  return without_byte_order_mark(bytes_);
}

}  // namespace regraft
