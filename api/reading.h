#pragma once

#include <exception>
#include <memory>

#include "formats/io/input.h"
#include "formats/io/mapping.h"

namespace regraft {

/// Does work that touches the input's bytes. If its file changes, that is the error, whatever the
/// work made of it.
template <class Work>
auto reading(const std::shared_ptr<const Input>& input, const Work& work) {
  if (!input) return work();
  const FaultGuard guard;
  input->verify();
  try {
    auto result = work();
    input->verify();
    return result;
  } catch (const std::exception&) {
    input->verify();
    throw;
  }
}

}  // namespace regraft
