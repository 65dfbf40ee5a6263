// test-short, test-medium and test-full: this file compiled with SHORT_TESTS, MEDIUM_TESTS or
// neither.
#include "tier_program.hpp"

namespace {

#if defined(SHORT_TESTS)
constexpr auto kTier = gemmcheck::Tier::short_;
#elif defined(MEDIUM_TESTS)
constexpr auto kTier = gemmcheck::Tier::medium;
#else
constexpr auto kTier = gemmcheck::Tier::full;
#endif

}  // namespace

int main(int argc, char** argv) {
  return gemmcheck::run_tier_program(kTier, argc, argv);
}
