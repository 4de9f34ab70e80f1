/* Tells Eaves which parts of a program to measure. For C and C++; there is nothing to link.
 *
 * Each function is a no-operation instruction that Eaves recognises, so outside Eaves it does
 * nothing. A compiler moves no memory access across one. Define EAVES_DISABLE to leave them out.
 */
#ifndef EAVES_H
#define EAVES_H

#if defined(__x86_64__) && defined(__GNUC__) && !defined(EAVES_DISABLE)
#define EAVES_FUNCTION_ static __inline__ __attribute__((__always_inline__, __unused__)) void
/* The bytes are `fs addr32 nop`, which not every assembler can spell. */
#define EAVES_MARK_(tag, name) \
  __asm__ __volatile__(".byte 0x64, 0x67, 0x90" : : "b"(tag), "D"(name) : "memory")
#else
#define EAVES_FUNCTION_ static __inline void
#define EAVES_MARK_(tag, name) (void)(name)
#endif

/* Stops and restarts measuring, in all threads of the process. */
EAVES_FUNCTION_ eaves_pause(void) { EAVES_MARK_(0x222, 0); }
EAVES_FUNCTION_ eaves_resume(void) { EAVES_MARK_(0x111, 0); }

/* What the calling thread does between these gets a row of its own. Regions may nest. */
EAVES_FUNCTION_ eaves_begin(const char* name) { EAVES_MARK_(0xea5e1, name); }
EAVES_FUNCTION_ eaves_end(const char* name) { EAVES_MARK_(0xea5e2, name); }

#undef EAVES_FUNCTION_
#undef EAVES_MARK_

#endif
