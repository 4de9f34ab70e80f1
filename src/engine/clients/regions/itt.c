// The library that a program's ITT calls load (markers.hpp). ITT takes a library without a version
// for an old one, and skips every function that the library lacks.
#include <eaves.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): ITT's names
void __itt_pause(void) { eaves_pause(); }
void __itt_resume(void) { eaves_resume(); }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
