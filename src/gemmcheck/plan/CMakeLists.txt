gemmcheck_module(plan HOT
  SOURCES axis.cpp conditions.cpp cost.cpp coverage.cpp families.cpp generator.cpp grid.cpp smoke.cpp
          partition.cpp paths.cpp plan.cpp regions.cpp shard.cpp factors.cpp variants.cpp
          scope.cpp emulated.cpp draw/sizes.cpp
          draw/storage.cpp draw/values.cpp strategies/declared.cpp strategies/covering_array.cpp strategies/boundary_values.cpp
          strategies/families.cpp strategies/generate.cpp strategies/strategy.cpp strategies/models.cpp
          strategies/directed.cpp
  PUBLIC gemmcheck_case gemmcheck_filters)
