#include "search/cost_predictor.hpp"

#include <algorithm>
#include <limits>

namespace gemmcheck {
namespace {

// An anchor's smaller sizes count as this one, unless a measurement refutes that: a tiled kernel
// takes no less time for them, and any other kernel takes very little.
constexpr Index kMinPredictedExtent = 16;

// The lower bound also limits the cases that a library computes on the host.
constexpr double kMinSecondsPerFma = 1e-9;
constexpr double kUnmeasuredSecondsPerFma = 30e-9;

// A measurement becomes an anchor if it is below this fraction of its prediction.
constexpr double kMinAnchorGain = 0.8;
// An anchor is dropped if it predicts too little by this factor, as when a skinny kernel is not
// padded to kMinPredictedExtent.
constexpr double kMaxAnchorError = 2;

std::array<Index, 4> get_extents(const Gemm& gemm, Index min_extent) {
  return {std::max(gemm.m, min_extent), std::max(gemm.n, min_extent), std::max(gemm.k, min_extent),
          gemm.get_product_count()};
}

// The number of blocks with `block_extents` that cover `extents`.
double count_covering_blocks(const std::array<Index, 4>& extents,
                             const std::array<Index, 4>& block_extents) {
  double count = 1;
  for (std::size_t index = 0; index < extents.size(); ++index) {
    const Index block_count = (extents[index] + block_extents[index] - 1) / block_extents[index];
    count *= to_double(block_count);
  }
  return count;
}

}  // namespace

double CostPredictor::CostAnchor::predict_seconds(
    const std::array<Index, 4>& product_extents) const {
  return seconds * count_covering_blocks(product_extents, extents);
}

bool CostPredictor::CostAnchor::is_refuted_by(const CostAnchor& measurement) const {
  return measurement.seconds > kMaxAnchorError * predict_seconds(measurement.extents);
}

void CostPredictor::add_measurement(const Gemm& gemm, double seconds) {
  const CostAnchor measurement{.extents = get_extents(gemm, 1), .seconds = seconds};
  if (std::erase_if(anchors_, [&](const CostAnchor& anchor) {
        return anchor.is_refuted_by(measurement);
      }) > 0) {
    refutations_.push_back(measurement);
  }
  if (!gemm.reads_inputs() ||
      (!anchors_.empty() && seconds >= kMinAnchorGain * predict_seconds(gemm))) {
    return;
  }
  const CostAnchor padded{.extents = get_extents(gemm, kMinPredictedExtent), .seconds = seconds};
  const bool is_refuted = std::ranges::any_of(
      refutations_, [&](const CostAnchor& refutation) { return padded.is_refuted_by(refutation); });
  anchors_.push_back(is_refuted ? measurement : padded);
}

double CostPredictor::predict_seconds(const Gemm& gemm) const {
  if (anchors_.empty()) {
    return kUnmeasuredSecondsPerFma *
           count_covering_blocks(get_extents(gemm, kMinPredictedExtent), {1, 1, 1, 1});
  }
  double seconds = std::numeric_limits<double>::infinity();
  for (const CostAnchor& anchor : anchors_) {
    seconds = std::min(seconds, anchor.predict_seconds(get_extents(gemm, 1)));
  }
  return std::max(seconds, kMinSecondsPerFma * to_double(gemm.m) * to_double(gemm.n) *
                               to_double(gemm.k) * to_double(gemm.get_product_count()));
}

}  // namespace gemmcheck
