// A cache directory that PoCL cannot use changes no verdict.
#include "device/pocl_cache.hpp"

#include <gmock/gmock.h>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

ProcessResult run_with_cache_on_tmpfs(const std::string& mount_options,
                                      const std::string& command) {
  return run_program("mkdir cache && unshare --map-root-user --mount sh -c 'mount -t tmpfs -o " +
                     mount_options + R"sh( tmpfs cache && POCL_CACHE_DIR="$PWD"/cache/pocl )sh" +
                     command + "'");
}

TEST(PoclCache, NeedsNoWritableOrExecutableDirectory) {
  if (run_with_cache_on_tmpfs("rw", "true").status != 0) {
    GTEST_SKIP() << "this user cannot mount a tmpfs in a private namespace";
  }
  for (const char* mount_options : {"noexec", "ro", "size=4k"}) {
    const ProcessResult output = run_with_cache_on_tmpfs(
        mount_options,
        R"(gemmcheck case --impl kernel:"$SOURCE"/docs/examples/tiled.ini --m 16 --n 16 --k 16)");
    EXPECT_EQ(output.status, 0) << mount_options << "\n" << output;
  }
}

TEST(PoclCache, IsNotBlamedForACrashInAPluginsOwnDlopen) {
  const std::string loader_frame = "/lib/libc.so.6(_dl_catch_exception+0x7a)[0x7f00]\n";
  EXPECT_FALSE(may_be_pocl_cache_crash(loader_frame + "./plugin.so(+0x12)[0x7e00]\n"));
  EXPECT_TRUE(may_be_pocl_cache_crash(loader_frame + "/lib/libpocl.so.2(+0x2eb)[0x7e00]\n"));
}

TEST(PoclCache, DamagedEntryChangesNoVerdict) {
  const std::string command =
      R"(POCL_CACHE_DIR="$PWD"/cache gemmcheck case --no-strict --m 16 --n 16 --k 32 )"
      R"(--impl kernel:"$SOURCE"/docs/examples/tiled.ini)";
  for (const char* damage :
       {"-name '*.bc' -exec truncate -s 700", "-name '*.so' -exec truncate -s 700",
        "-name '*.so' -exec truncate -s 0"}) {
    const TemporaryDirectory directory;
    directory.run_shell_command(command + " && find cache " + damage + " {} +");
    const ProcessResult output = directory.run_shell_command(command);
    EXPECT_EQ(output.status, 0) << damage << output;
    EXPECT_THAT(output.out, testing::HasSubstr("Portable Computing Language")) << damage;
  }
}

}  // namespace
}  // namespace gemmcheck::test
