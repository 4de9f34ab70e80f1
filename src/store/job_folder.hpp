// Lets the ranks of an MPI job agree on one result folder, with nothing between them but the file
// system, which may be a network's.
//
// The first rank to get there makes or takes the folder, and marks it with the job's id
// (Folder::job_mark). The others wait for that mark, and the last to finish takes it away.
//
// An NFS client may remember for a minute that a file was absent (nfs(5), "Directory entry
// caching"), so no rank starts a folder merely because it saw no mark. It first takes a lock by
// creating a file exclusively, and then opens the mark as if to create it. The server decides both.
// The mark is closed before the lock is given up, so by close-to-open consistency the next holder
// reads all of it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "store/folder.hpp"
#include "store/replacement.hpp"

namespace eaves::store {

struct JobMark {
  std::string id;
  std::uint32_t size = 0;  // 0 if unknown
};

// Reads the folder's job mark, which exists only while the job runs or after it was cut short.
std::optional<JobMark> job_in(const Folder& folder);

// As Folder::create(), except that what this job's other ranks have put there is no obstacle.
// Returns the folder to write in, as working_folder() does.
Folder join_folder(const std::filesystem::path& path, const JobMark& job, std::uint32_t rank,
                   bool force, const DropCaptures& drop_captures);
// As Folder::create_for(). Ranks agree even if their programs differ.
Folder join_folder_for(std::string_view program, const JobMark& job, std::uint32_t rank);

// A rank calls this after storing its profile. It returns true for exactly one rank, once all have
// stored. With `all_have_arrived`, ranks that have left no trace here are not waited for.
bool leave_as_last(const Folder& folder, const JobMark& job, bool all_have_arrived);

// Removes the hidden file by which join_folder_for() finds the folder, unless a rank may yet come.
void drop_folder_list(const Folder& folder, const JobMark& job);

}  // namespace eaves::store
