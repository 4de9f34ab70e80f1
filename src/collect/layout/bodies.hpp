// Builds bodies as they are asked for. A second thread decodes ahead, from the last routine back.
#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <vector>

#include "collect/layout/body.hpp"

namespace eaves::collect {

class Bodies {
 public:
  Bodies(const CoverageTable& coverages, Catalog& catalog);
  ~Bodies();
  Bodies(const Bodies&) = delete;
  Bodies& operator=(const Bodies&) = delete;

  Body& of(CoverageId coverage, Body::Copy copy = Body::Copy::kept) {
    coverage = coverages_.whole_of(coverage);
    std::unique_ptr<Body>& body =
        bodies_[Body::copies * coverage.index + static_cast<std::size_t>(copy)];
    if (!body) body = build(coverage, copy);
    return *body;
  }

  [[nodiscard]] bool share_a_body(CoverageId a, CoverageId b) const {
    return coverages_.whole_of(a) == coverages_.whole_of(b);
  }
  // A body that was never asked for is null.
  [[nodiscard]] const std::vector<std::unique_ptr<Body>>& all() const { return bodies_; }

 private:
  // A body that has only its code and steps, made by the thread that comes first.
  struct Draft {
    std::once_flag begun;
    std::unique_ptr<Body> body;
  };

  std::unique_ptr<Body> build(CoverageId coverage, Body::Copy copy);
  void decode_ahead();

  const CoverageTable& coverages_;
  Catalog& catalog_;
  WorkTable works_;
  WorkTable works_ahead_;
  std::vector<std::unique_ptr<Body>> bodies_;  // by CoverageId, then by copy
  std::vector<Draft> drafts_;                  // by CoverageId
  std::atomic<bool> is_over_ = false;
  std::future<void> ahead_;
};

}  // namespace eaves::collect
