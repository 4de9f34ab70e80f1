// Lets the ranks of an MPI job agree on one result folder, with nothing between them but the file
// system, which may be a network's.
//
// The first rank to get there makes or takes the folder, and marks it with the job's id
// (Folder::job_mark). The others wait for that mark, and the last to finish takes it away.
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
// stored.
bool leave_as_last(const Folder& folder, const JobMark& job);

}  // namespace eaves::store
