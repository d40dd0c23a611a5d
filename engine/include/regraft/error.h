#pragma once

#include <stdexcept>

namespace regraft {

/// Bad input of any kind. The message names the cause and the place, and is meant for the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Abandons the application in progress and leaves the graph as it was. The run goes on, and the
/// trace shows the message as the reason.
class Skip : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace regraft
