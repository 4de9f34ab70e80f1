// Each line of a log is flushed. The twin leaves that to the stream.
//
// limit: system-calls
// rule: system-calls
// slow: -O2
#include "../slow.h"

#include <fstream>

int main() {
  std::ofstream log("/dev/null");
  for (int step = 0; step < 2'500'000; ++step) {
    log << "step " << step << '\n';
#ifndef FIXED
    log.flush();
#endif
  }
  return print(log.good() ? 1 : 0);
}
