// The two ways in which a command ends badly. Messages are one line and name the cause.
#pragma once

#include <stdexcept>

namespace lb {

// A wrong call or bad input: exit status 2.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A check failed, or the work could not be done: exit status 1.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace lb
