// libdw alone needs more stack than a low `ulimit -s` gives. That limit is meant for the program,
// which inherits it, so it is left as it is.
#pragma once

#include <functional>

namespace eaves::cli {

// Returns the result of `work`, which must not throw. It and the threads that it starts have at
// least the usual 8 MiB of stack.
int with_large_stack(const std::function<int()>& work);

}  // namespace eaves::cli
