// Predicts a case's time on the strict device from the modelled times of earlier cases, without
// knowing the kernel's tile. A product is covered by copies of a smaller one, so its time is at
// most that of the copies.
#pragma once

#include <array>
#include <vector>

#include "case/case.hpp"

namespace gemmcheck {

class CostPredictor {
 public:
  void add_measurement(const Gemm& gemm, double seconds);
  double predict_seconds(const Gemm& gemm) const;

 private:
  struct CostAnchor {
    std::array<Index, 4> extents;  // m, n, k and the product count
    double seconds;

    double predict_seconds(const std::array<Index, 4>& product_extents) const;
    bool is_refuted_by(const CostAnchor& measurement) const;
  };

  std::vector<CostAnchor> anchors_;
  std::vector<CostAnchor> refutations_;  // the measurements that an anchor has underestimated
};

}  // namespace gemmcheck
