// munmap waits for a userfaultfd monitor, which has to run new code before it answers.
//
// driver: test_races.py
#include "test.h"

#include <linux/userfaultfd.h>
#include <poll.h>
#include <sys/ioctl.h>

enum { kNotAllowed = 77 };

static int events;

KEEP void never_run_before(void) { ADDS(1000); }

static void* monitor(void* unused) {
  CHECK(poll(&(struct pollfd){events, POLLIN}, 1, -1) == 1);
  never_run_before();
  struct uffd_msg message;
  CHECK(read(events, &message, sizeof message) == sizeof message);
  CHECK(message.event == UFFD_EVENT_UNMAP);
  return unused;
}

int main(void) {
  events = syscall(SYS_userfaultfd, O_NONBLOCK | UFFD_USER_MODE_ONLY);
  if (events < 0) return kNotAllowed;
  CHECK(ioctl(events, UFFDIO_API, &(struct uffdio_api){UFFD_API, UFFD_FEATURE_EVENT_UNMAP}) == 0);
  char* page = map_pages(1, PROT_READ | PROT_WRITE);
  struct uffdio_register watched = {{(uintptr_t)page, kPage}, UFFDIO_REGISTER_MODE_MISSING};
  CHECK(ioctl(events, UFFDIO_REGISTER, &watched) == 0);

  const pthread_t thread = start_thread(monitor, NULL);
  CHECK(munmap(page, kPage) == 0);
  join(thread);
}
