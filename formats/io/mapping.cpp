#include "formats/io/mapping.h"

#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <mutex>
#include <system_error>

namespace regraft {

/// The signal handler walks these without a lock, so they are reused and never freed.
struct Mapping::Slot {
  /// Null while the slot is free.
  std::atomic<char*> begin;
  std::atomic<std::size_t> size;
  std::atomic<bool> has_faulted;
  Slot* next = nullptr;
};

namespace {

std::mutex mutex;
std::atomic<Mapping::Slot*> first_slot;
std::size_t guard_count = 0;
struct sigaction host_action;

/// Puts zeros in place of the mapping that holds `address`. False if it is in none of ours.
bool blank_mapping_at(const void* address) {
  for (Mapping::Slot* slot = first_slot; slot != nullptr; slot = slot->next) {
    char* const begin = slot->begin;
    const std::size_t size = slot->size;
    const std::size_t offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(begin);
    if (begin == nullptr || offset >= size || begin != slot->begin) continue;
    slot->has_faulted = true;
    return ::mmap(begin, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
           MAP_FAILED;
  }
  return false;
}

void on_bus_error(int number, siginfo_t* info, void* context) {
  const bool is_fault = info->si_code > 0;
  if (is_fault && blank_mapping_at(info->si_addr)) return;
  if (host_action.sa_handler == SIG_IGN && !is_fault) return;
  if (host_action.sa_handler == SIG_DFL || host_action.sa_handler == SIG_IGN) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  } else if ((host_action.sa_flags & SA_SIGINFO) != 0) {
    host_action.sa_sigaction(number, info, context);
  } else {
    host_action.sa_handler(number);
  }
}

Mapping::Slot* free_slot() {
  for (Mapping::Slot* slot = first_slot; slot != nullptr; slot = slot->next) {
    if (slot->begin == nullptr) return slot;
  }
  return first_slot = new Mapping::Slot{.next = first_slot};
}

}  // namespace

Mapping::Mapping(int descriptor, std::size_t size) {
  const std::scoped_lock lock(mutex);
  slot_ = free_slot();
  void* const begin = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (begin == MAP_FAILED) throw std::system_error(errno, std::generic_category());
  bytes_ = {static_cast<const char*>(begin), size};
  pageable_.emplace(bytes_);
  slot_->has_faulted = false;
  slot_->size = size;
  slot_->begin = static_cast<char*>(begin);
}

Mapping::~Mapping() {
  pageable_.reset();
  ::munmap(slot_->begin.exchange(nullptr), bytes_.size());
}

bool Mapping::has_faulted() const { return slot_->has_faulted; }

void Mapping::evict() const { ::madvise(slot_->begin, bytes_.size(), MADV_DONTNEED); }

FaultGuard::FaultGuard() {
  const std::scoped_lock lock(mutex);
  if (guard_count++ > 0) return;
  struct sigaction ours {};
  ours.sa_sigaction = on_bus_error;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  struct sigaction found {};
  ::sigaction(SIGBUS, nullptr, &found);
  // A host that saved this handler during an earlier guard may have put it back since.
  if (found.sa_sigaction != on_bus_error) host_action = found;
  ::sigaction(SIGBUS, &ours, nullptr);
}

FaultGuard::~FaultGuard() {
  const std::scoped_lock lock(mutex);
  if (--guard_count > 0) return;
  struct sigaction found {};
  ::sigaction(SIGBUS, nullptr, &found);
  if (found.sa_sigaction == on_bus_error) ::sigaction(SIGBUS, &host_action, nullptr);
}

}  // namespace regraft
