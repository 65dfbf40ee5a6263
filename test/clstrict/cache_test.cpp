// The state of the disk cache, and of the file system that holds it, changes no result.
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <sstream>

#include "host.hpp"

namespace clstrict_test {
namespace {

namespace fs = std::filesystem;

void expect_result_and_finding() {
  const OpenClTestContext host;
  const cl::Program program = host.build_program(R"(
    #warning the log is cached too
    kernel void store_twice(global int* out) { out[0] = abs(-7); out[1] = 8; })");
  EXPECT_THAT(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(host.device),
              testing::HasSubstr("cached too"));
  const cl::Buffer out = host.create_buffer(std::vector<int>(1));
  EXPECT_EQ(host.launch_kernel(program, "store_twice", 1, 1, out), CL_SUCCESS);
  EXPECT_THAT(host.read_buffer<int>(out), testing::ElementsAre(7));
  EXPECT_THAT(drain_reports(), has_one_report("^out-of-bounds: <source>:3"));
}

using CacheEntries = std::map<fs::path, std::string>;

CacheEntries read_cache_entries(const std::string& cache_home) {
  CacheEntries entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache_home + "/clstrict")) {
    entries[entry] = (std::ostringstream() << std::ifstream(entry.path()).rdbuf()).str();
  }
  return entries;
}

// The tests below also run this one in child processes.
TEST(DiskCache, KernelRuns) {
  expect_result_and_finding();
}

TEST(DiskCache, ValidEntriesAreReused) {
  const TemporaryDirectory directory;
  const ScopedEnvironmentVariable cache_home("XDG_CACHE_HOME", directory.path);
  expect_result_and_finding();
  // A replaced entry would be a new file, with one link.
  const CacheEntries entries = read_cache_entries(directory.path);
  for (const auto& [path, bytes] : entries) {
    fs::create_hard_link(path, directory.path / path.filename());
  }
  expect_result_and_finding();
  EXPECT_THAT(entries, testing::Not(testing::IsEmpty()));
  for (const auto& [path, bytes] : read_cache_entries(directory.path)) {
    EXPECT_EQ(fs::hard_link_count(path), 2);
  }
}

TEST(DiskCache, DamagedEntriesAreMisses) {
  const TemporaryDirectory directory;
  const ScopedEnvironmentVariable cache_home("XDG_CACHE_HOME", directory.path);
  expect_result_and_finding();
  const CacheEntries entries = read_cache_entries(directory.path);
  const auto expect_repair =
      [&](const char* damage,
          const std::function<void(const fs::path&, std::string)>& write_entry) {
        SCOPED_TRACE(damage);
        for (const auto& [path, bytes] : entries) {
          fs::remove(path);
          write_entry(path, bytes);
        }
        expect_result_and_finding();
        EXPECT_TRUE(read_cache_entries(directory.path) == entries);
      };
  expect_repair("empty",
                [](const fs::path& path, const std::string&) { std::ofstream(path).flush(); });
  expect_repair("truncated", [](const fs::path& path, const std::string& bytes) {
    std::ofstream(path) << bytes.substr(0, bytes.size() / 2);
  });
  expect_repair("one flipped bit", [](const fs::path& path, std::string bytes) {
    bytes[bytes.size() * 3 / 4] ^= 1;
    std::ofstream(path) << bytes;
  });
  expect_repair("another entry", [&](const fs::path& path, const std::string&) {
    const auto next = entries.upper_bound(path);
    std::ofstream(path) << (next == entries.end() ? entries.begin() : next)->second;
  });
  expect_repair("FIFO",
                [](const fs::path& path, const std::string&) { mkfifo(path.c_str(), S_IRWXU); });
  for (const auto& [path, bytes] : entries) {
    fs::remove(path);
    fs::create_directories(path / "subdirectory");
  }
  expect_result_and_finding();
}

// Every candidate for the cache's location is in $TEST_DIRECTORY.
std::string make_child_command() {
  return R"(env XDG_CACHE_HOME="$TEST_DIRECTORY" HOME="$TEST_DIRECTORY" TMPDIR="$TEST_DIRECTORY" ")" +
         fs::read_symlink("/proc/self/exe").native() + R"(" --gtest_filter=DiskCache.KernelRuns)";
}

TEST(DiskCache, IsSharedByConcurrentProcesses) {
  const TemporaryDirectory directory;
  const ScopedEnvironmentVariable test_directory("TEST_DIRECTORY", directory.path);
  const CommandResult result =
      run_shell_command("seq 4 | xargs -P 4 -I INDEX " + make_child_command());
  EXPECT_EQ(result.status, 0) << result.output;
}

TEST(DiskCache, NeedsNoWritableOrExecutableDirectory) {
  const TemporaryDirectory directory;
  const ScopedEnvironmentVariable test_directory("TEST_DIRECTORY", directory.path);
  const auto run_on_tmpfs = [](const std::string& options, const std::string& command) {
    return run_shell_command("unshare --map-root-user --mount sh -c 'mount -t tmpfs -o " + options +
                             R"( tmpfs "$TEST_DIRECTORY" && )" + command + "'");
  };
  if (run_on_tmpfs("rw", "true").status != 0) {
    GTEST_SKIP() << "this user cannot mount a tmpfs in a private namespace";
  }
  for (const char* options : {"noexec", "ro", "size=4k", "nr_inodes=2"}) {
    const CommandResult result = run_on_tmpfs(options, make_child_command());
    EXPECT_EQ(result.status, 0) << options << "\n" << result.output;
  }
}

}  // namespace
}  // namespace clstrict_test
