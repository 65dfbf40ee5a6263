// The messages about accesses.
#pragma once

#include <string>

#include "runtime/access_checks.hpp"

namespace clstrict {

// Such as "tile (local, 256 bytes)".
std::string describe_segment(const MemorySegment& segment);
// Such as "work-item (3) of group (0) reads 4 bytes at byte 16 of tile (local, 256 bytes)".
std::string describe_access(const MemoryAccess& access);
// Names both accesses, and the synchronization that would have ordered them.
std::string describe_race(const MemoryAccess& access, const DataRace& race);

}  // namespace clstrict
