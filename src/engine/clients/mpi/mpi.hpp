// The client that counts the bytes that MPI calls move, and between which ranks, and logs the calls
// as events (events.hpp). The counts and times of the calls themselves are in the context tree,
// like those of any function.
//
// Eaves neither links nor includes an MPI library. It knows the functions by their symbols
// (library.hpp) and their arguments by a table (operations.hpp). A call is hooked at its outermost
// C entry point, and recorded when it returns with success (calls.cpp), since only then are its
// handles known to be valid. The program's own MPI is asked once about each handle (query.hpp).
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
  bool needs_path(const Routine& routine) override;
  void thread_starting(Thread& thread, const Thread* parent) override;
  void executing(const Thread& thread, capture::Executable& program,
                 capture::Settings& settings) override;

  // This exists once a module has named an MPI function.
  [[nodiscard]] State& state() const { return *state_; }

 private:
  Engine& engine_;
  bool mentions_mpi_ = false;  // whether the module that is being loaded has an MPI symbol
  std::unique_ptr<State> state_;
  std::map<const Operation*, CallHook> hooks_;
};

}  // namespace eaves::engine::mpi
