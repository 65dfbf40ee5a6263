// A key-value store on disk that processes share. It only saves time, so it reports no errors: an
// entry that cannot be read and verified is a miss, and a value that cannot be written is dropped.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace clstrict {

std::optional<std::string> load_cache_entry(std::string_view key);
void store_cache_entry(std::string_view key, std::string_view value);

}  // namespace clstrict
