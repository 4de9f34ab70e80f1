// A program that limits its own memory gets just as much as natively, and so does its next image.
//
// expect work: calls=4 self_flop=4*N
#include "test.h"

#include <sys/resource.h>

#define N 100000

enum { kLimit = 64 << 20, kPiece = 64 << 10 };

KEEP void* work(void* unused) {
  ADDS(N);
  return NULL;
}

// Starts a thread, takes all the memory that is left, and gives it back.
static void exhaust(int resource) {
  static void* pieces[kLimit / kPiece];
  struct rlimit limit;
  CHECK(getrlimit(resource, &limit) == 0 && limit.rlim_cur == kLimit && limit.rlim_max == kLimit);
  join(start_thread(work, NULL));

  size_t count = 0;
  for (;; count++) {
    CHECK(count < kLimit / kPiece);
    pieces[count] = mmap(NULL, kPiece, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pieces[count] == MAP_FAILED) break;
  }
  CHECK(errno == ENOMEM && sbrk(kPiece) == (void*)-1 && malloc(1 << 20) == NULL);
  CHECK(mremap(pieces[0], kPiece, 2 * kPiece, MREMAP_MAYMOVE) == MAP_FAILED);
  for (size_t i = 0; i < count; i++) CHECK(munmap(pieces[i], kPiece) == 0);
  printf("%zu pieces\n", count);
  fflush(stdout);
}

int main(int argc, char** argv) {
  if (argc > 1) {
    exhaust(strcmp(argv[1], "data") == 0 ? RLIMIT_DATA : RLIMIT_AS);
    return 0;
  }
  for (int is_data = 0; is_data < 2; is_data++) {
    const int resource = is_data ? RLIMIT_DATA : RLIMIT_AS;
    const pid_t child = fork();
    if (child == 0) {
      CHECK(setrlimit(resource, &(struct rlimit){kLimit + 1, kLimit}) == -1 && errno == EINVAL);
      CHECK(setrlimit(resource, &(struct rlimit){kLimit, kLimit}) == 0);
      exhaust(resource);
      _exit(execl(argv[0], argv[0], is_data ? "data" : "space", NULL));
    }
    CHECK(status_of(child) == 0);
  }
}
