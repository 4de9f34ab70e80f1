// The program that the user asked for, found and checked before anything is created or started.
#pragma once

#include <string>
#include <vector>

#include "capture/launch.hpp"

namespace eaves::launch {

struct Program {
  std::vector<std::string> command;  // as the user typed it
  capture::Executable executable;    // runnable
};

// Searches PATH as execvp does. Fails with Status::not_found or Status::cannot_execute.
Program find_program(std::vector<std::string> command);

// The paths of the shared libraries that the program is linked with, as `ldd` finds them.
std::vector<std::string> libraries_of(const Program& program);

}  // namespace eaves::launch
