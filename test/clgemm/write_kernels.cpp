// For scripts/gpu-figures.sh. Writes the source of each GPU path to DIRECTORY/PATH.cl, and prints
// one line per program: the path, the type, the transposes and the build options. The transposes
// are `any` unless the path has a program for each.
//
//   write-kernels DIRECTORY nvidia|amd|intel|arc8|arc16
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string_view>

#include "dispatch.hpp"
#include "kernel.hpp"

int main(int argc, char** argv) {
  using namespace clgemm;
  if (argc != 3) {
    std::cerr << "usage: write-kernels DIRECTORY nvidia|amd|intel|arc8|arc16\n";
    return 2;
  }
  const std::string_view vendor = argv[2];
  const DeviceTraits device{.is_cpu = false,
                            .has_double = true,
                            .vector_floats = 1,
                            .compute_units = 64,
                            .max_group_size = 256,
                            .local_bytes = std::size_t{48} << 10,
                            .is_intel = vendor == "intel" || vendor.starts_with("arc"),
                            .compute_capability = vendor == "nvidia" ? 90U : 0U,
                            .has_mma_sync = vendor == "nvidia",
                            .dpas_sub_group_size = vendor == "arc8"    ? 8U
                                                   : vendor == "arc16" ? 16U
                                                                       : 0U};
  for (std::size_t type = 0; type < kTypeNames.size(); ++type) {
    const ElementTraits element(static_cast<clgemm_type>(type));
    const PathSelector selector({device, element, {}});
    for (const auto& path : selector.get_paths()) {
      if (selector.is_supported(*path)) {
        std::ofstream((std::filesystem::path(argv[1]) / path->get_name()).replace_extension("cl"))
            << path->get_source();
        for (const std::string_view transposes : path->specializes_major_orders()
                                                     ? std::vector{"NN", "NT", "TN", "TT"}
                                                     : std::vector{"any"}) {
          std::cout << path->get_name() << ' ' << element.get_name() << ' ' << transposes << ' '
                    << make_build_options(*path, {transposes[0] == 'T', transposes[1] == 'N'})
                    << '\n';
        }
      }
    }
  }
}
