#include "client/agent/glob.hpp"

#include <sys/stat.h>

#include <catch2/catch.hpp>

#include "client/agent/artifact_choice.hpp"
#include "common/wildcard.hpp"
#include "tests/unit/scratch_folder.hpp"

namespace weft::client::agent {
namespace {

using Paths = std::vector<std::string>;

struct BuildTree {
  ScratchFolder folder;
  fs::path root = folder.path / "job";

  BuildTree() {
    for (const char* file :
         {"job/a.whl", "job/dist/b.whl", "job/dist/deep/c.so.1", "job/.hidden/d.whl", "job-other/key"}) {
      fs::create_directories((folder.path / file).parent_path());
      write_file(folder.path / file, "x");
    }
    fs::create_symlink("c.so.1", root / "dist/deep/c.so");
    fs::create_symlink("../job-other/key", root / "key");
    fs::create_directory_symlink("../job-other", root / "out");
    fs::create_directory_symlink("..", root / "dist/loop");
  }

  Paths files(std::string_view glob) const { return find_files(root, glob).files; }
};

TEST_CASE("names match as in a shell") {
  CHECK(name_matches("*.whl", "a.b.whl"));
  CHECK(name_matches("lib?.so.[0-9]", "libé.so.7"));
  CHECK(name_matches("[!a]*", "b"));
  CHECK(name_matches("a[", "a["));
  CHECK_FALSE(name_matches("*.whl", "a.whl.tmp"));
  CHECK_FALSE(name_matches("*", ".hidden"));
  CHECK_FALSE(name_matches("*a*a*a*a*a*a*a*a*a*a*b", std::string(250, 'a')));
}

TEST_CASE_METHOD(BuildTree, "globs name files, folders and any depth") {
  CHECK(files("*.whl") == Paths{"a.whl"});
  CHECK(files("./dist/*.whl") == Paths{"dist/b.whl"});
  CHECK(files("**/*.whl") == Paths{"a.whl", "dist/b.whl"});
  CHECK(files("dist/") == Paths{"dist/b.whl", "dist/deep/c.so", "dist/deep/c.so.1"});
  CHECK(files("dist/**") == files("dist"));
  CHECK(files("{.,dist}/*.{conda,whl}") == Paths{"a.whl", "dist/b.whl"});
  CHECK(files("{a.whl,dist/{b.whl,deep/*.1}}") == Paths{"a.whl", "dist/b.whl", "dist/deep/c.so.1"});
  CHECK(files("{a}.whl").empty());
  CHECK_THROWS_AS(files("{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b}"), InputError);
  CHECK(files("nothing/*").empty());
}

TEST_CASE_METHOD(BuildTree, "no glob leaves its folder") {
  for (const char* glob : {"../job-other/key", "dist/../../job-other/*", "/etc/*", "{..,a}/job-other/key"})
    CHECK_THROWS_AS(files(glob), InputError);
  for (const char* glob : {"key", "out", "out/key", "*/key", "**/key", "dist/loop/out/*"}) CHECK(files(glob).empty());
  CHECK(find_files(root, "k*").skipped.contains("key"));
}

TEST_CASE_METHOD(BuildTree, "what cannot be kept is named, unless it was taken out") {
  fs::create_symlink("gone", root / "dist/dangling");
  REQUIRE(mkfifo((root / "dist/pipe").c_str(), 0600) == 0);
  const auto all = ArtifactChoice({"dist"}, root, folder.path / "none").choose();
  CHECK(all.files.size() == 3);
  CHECK(all.gaps == Paths{"'dist/dangling' is not kept: it is a link to nothing",
                          "'dist/loop' is not kept: it is a link to a folder",
                          "'dist/pipe' is not kept: it is a pipe, a socket or a device"});
  const auto fewer = ArtifactChoice({"dist", "!dist/pipe", "!dist/dang*"}, root, folder.path / "none").choose();
  CHECK(fewer.files.size() == 3);
  CHECK(fewer.gaps.size() == 1);
}

TEST_CASE_METHOD(BuildTree, "artifacts come from the first folder that has them, less those taken out") {
  const auto chosen =
      ArtifactChoice({"dist/b*", "dist/deep", "!**/*.so", "key", "none"}, root, folder.path / "job-other").choose();
  Paths paths;
  for (const auto& kept : chosen.files) {
    paths.push_back(fs::relative(kept.file, folder.path).generic_string());
  }
  CHECK(paths == Paths{"job/dist/b.whl", "job/dist/deep/c.so.1", "job-other/key"});
  REQUIRE(chosen.gaps.size() == 2);
  CHECK_THAT(chosen.gaps[1], Catch::Contains("'key' is not kept"));
  CHECK_THAT(chosen.gaps[0], Catch::Contains("'none' matches no file"));
}

}  // namespace
}  // namespace weft::client::agent
