// Follows the kernel's rules for execve(2) as far as they decide whether, and what, the engine
// runs.
#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstring>
#include <string_view>

#include "base/file.hpp"
#include "capture/launch.hpp"

namespace eaves::capture {
namespace {

using Verdict = Executable::Verdict;

constexpr std::size_t head_bytes = 256;  // as much of a "#!" line as the kernel reads
constexpr int max_interpreters = 5;
constexpr std::string_view blanks = " \t";

struct Finding {
  Verdict verdict;
  int error;
  std::string reason;
};

Finding refusal(int error) { return {Verdict::refused, error, std::strerror(error)}; }

// The reason why execve would not even open `path`, or 0.
int opening_error(const std::string& path, struct stat& status) {
  if (stat(path.c_str(), &status) != 0) return errno;
  if (!S_ISREG(status.st_mode)) return EACCES;
  return faccessat(AT_FDCWD, path.c_str(), X_OK, AT_EACCESS) == 0 ? 0 : errno;
}

bool changes_privileges(int fd, const struct stat& status) {
  constexpr mode_t set_group = S_ISGID | S_IXGRP;
  return ((status.st_mode & S_ISUID) != 0 && status.st_uid != geteuid()) ||
         ((status.st_mode & set_group) == set_group && status.st_gid != getegid()) ||
         (geteuid() != 0 && fgetxattr(fd, "security.capability", nullptr, 0) > 0);
}

Finding examine_elf(int fd, const struct stat& status) {
  Finding damaged{Verdict::refused, ENOEXEC, "it is a damaged program"};
  Elf64_Ehdr header{};
  const bool whole = pread(fd, &header, sizeof header, 0) == sizeof header;
  if (header.e_ident[EI_CLASS] == ELFCLASS32)
    return {Verdict::native_only, 0, "it is a 32-bit program"};
  if (!whole) return damaged;
  if (header.e_machine != EM_X86_64)
    return {Verdict::native_only, 0, "it is a program for another kind of processor"};
  if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
    return {Verdict::refused, ENOEXEC, "it is an ELF file, but not a linked program"};
  if (header.e_phentsize != sizeof(Elf64_Phdr) || header.e_phnum == 0) return damaged;

  std::vector<Elf64_Phdr> segments(header.e_phnum);
  const auto size = static_cast<ssize_t>(segments.size() * sizeof(Elf64_Phdr));
  if (pread(fd, segments.data(), size, static_cast<off_t>(header.e_phoff)) != size) return damaged;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_LOAD && segment.p_filesz > 0 &&
        segment.p_offset + segment.p_filesz > static_cast<std::uint64_t>(status.st_size))
      return damaged;
    if (segment.p_type != PT_INTERP) continue;
    std::array<char, PATH_MAX + 1> loader{};
    if (pread(fd, loader.data(), PATH_MAX, static_cast<off_t>(segment.p_offset)) <= 0)
      return damaged;
    struct stat loader_status {};
    if (const int error = opening_error(loader.data(), loader_status); error != 0)
      return {Verdict::refused, error,
              std::string("its loader ") + loader.data() + ": " + std::strerror(error)};
  }
  if (changes_privileges(fd, status))
    return {Verdict::native_only, 0, "it runs with other privileges (setuid or the like)"};
  return {Verdict::runnable, 0, ""};
}

// The interpreter that follows "#!", and its one argument if there is one.
std::vector<std::string> interpreter_words(std::string_view line) {
  line = line.substr(0, line.find_first_of(std::string_view("\n\0", 2)));
  const std::size_t begin = line.find_first_not_of(blanks);
  if (begin == std::string_view::npos) return {};
  line = line.substr(begin, line.find_last_not_of(blanks) + 1 - begin);
  const std::size_t gap = line.find_first_of(blanks);
  std::vector<std::string> words{std::string(line.substr(0, gap))};
  if (gap != std::string_view::npos)
    words.emplace_back(line.substr(line.find_first_not_of(blanks, gap)));
  return words;
}

Finding follow_interpreters(Executable& program) {
  for (int depth = 0; depth <= max_interpreters; ++depth) {
    struct stat status {};
    if (const int error = opening_error(program.elf, status); error != 0) {
      Finding finding = refusal(error);
      if (S_ISDIR(status.st_mode)) finding.reason = "it is a folder";
      if (depth > 0 && program.elf.ends_with('\r'))
        finding.reason = "its #! line ends in a carriage return; save it with Unix line endings";
      else if (depth > 0)
        finding.reason = "its interpreter " + program.elf + ": " + finding.reason;
      return finding;
    }
    const Descriptor file(open(program.elf.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) return {Verdict::native_only, 0, "it cannot be read"};

    std::array<char, head_bytes> buffer{};
    if (read(file.get(), buffer.data(), buffer.size()) < 0) return refusal(errno);
    const std::string_view head(buffer.data(), buffer.size() - 1);
    if (head.starts_with(ELFMAG)) return examine_elf(file.get(), status);
    if (head.starts_with("\xef\xbb\xbf#!"))
      return {Verdict::refused, ENOEXEC, "a byte-order mark stands before its #! line"};

    std::vector<std::string> words;
    if (head.starts_with("#!")) words = interpreter_words(head.substr(2));
    if (words.empty())
      return {Verdict::refused, ENOEXEC, "it is neither a Linux program nor a #! script"};
    program.arguments.front() = std::exchange(program.elf, words.front());
    program.arguments.insert(program.arguments.begin(), words.begin(), words.end());
  }
  return refusal(ELOOP);
}

}  // namespace

Executable examine(const std::string& path, std::vector<std::string> arguments) {
  Executable program{.name = path, .elf = path, .arguments = std::move(arguments)};
  if (program.arguments.empty()) program.arguments.emplace_back();
  Finding finding = follow_interpreters(program);
  program.verdict = finding.verdict;
  program.error = finding.error;
  program.reason = std::move(finding.reason);
  return program;
}

}  // namespace eaves::capture
