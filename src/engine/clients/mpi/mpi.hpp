// Counts the bytes that MPI calls move, and between whom. Calls and times need nothing from here:
// they lie on the context tree like those of any function.
//
// Eaves neither links nor includes an MPI. It knows the functions by their symbols (library.hpp)
// and their arguments by a table (operations.hpp). A call is watched at its outermost C entry, and
// booked when it returns with success (calls.cpp), since only then are its handles known to be
// valid. What a handle stands for, the program's own MPI is asked, once (inquiry.hpp).
#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "engine/clients/mpi/calls.hpp"
#include "engine/clients/mpi/state.hpp"
#include "engine/thread/client.hpp"

namespace eaves::engine::mpi {

class Monitor : public Client {
 public:
  explicit Monitor(Engine& engine) : engine_(engine) {}

  const Hook* find_hook(std::string_view symbol) override;
  void module_loaded(const Module& module, const ElfImage& image,
                     const capture::Module& file) override;
  bool link_added(Link& link) override;
  void executing(const Thread& thread, capture::Executable& program,
                 capture::Settings& settings) override;

  // This exists once a module has named an MPI function.
  [[nodiscard]] State& state() const { return *state_; }

 private:
  Engine& engine_;
  bool mentions_mpi_ = false;  // the module that is being loaded does
  std::unique_ptr<State> state_;
  std::map<const Operation*, CallHook> hooks_;
};

}  // namespace eaves::engine::mpi
