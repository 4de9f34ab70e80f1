// Runs one process so that it cannot tell us from the shell that started us, and so that nothing of
// it outlives us if we are killed.
//
// A guardian process stands between the two. It adopts the program's orphans, and kills them all
// when we die. It also shares our process group, and so can tell a signal that was sent to the
// whole group, which the program has had already, from one that has to be passed on.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace eaves::launch {

struct Command {
  std::string path;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
};

// Returns the wait status. If we are killed meanwhile, the guardian calls `abandoned` once all of
// the program is dead. `started` is called once we have forked, and may start threads.
int supervise(const Command& command, const std::function<void()>& abandoned,
              const std::function<void()>& started);

}  // namespace eaves::launch
