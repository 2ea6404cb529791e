#include "daemon/artifacts/artifact_store.hpp"

#include <catch2/catch.hpp>

#include "daemon/store/artifacts.hpp"
#include "tests/unit/scratch_folder.hpp"

namespace weft::daemon {
namespace {

struct StoredArtifacts {
  ScratchFolder folder;
  Store store{folder.path / "weft.db"};
  std::optional<ArtifactStore> artifacts{std::in_place, folder.path / "artifacts", store, 100};
  AttemptKey key{1, 1};
  Artifact wheel{"dist/a.whl", 6, sha256_hex("abcdef")};

  StoredArtifacts() {
    store.write([](Database& database) {
      database.run("INSERT INTO runs (id, name, state, created_at) VALUES (1, 'test', 'running', 0)");
      database.run(
          "INSERT INTO jobs (id, run, name, task, matrix, pool, state) VALUES (1, 1, 'a', 'a', '{}', 'p', 'running')");
    });
  }
};

TEST_CASE_METHOD(StoredArtifacts, "an artifact is listed only once it is whole, and every call may be repeated") {
  CHECK(artifacts->write(key, wheel.path, 6, 0, "abc") == 3);
  CHECK(artifacts->write(key, wheel.path, 6, 0, "abc") == 3);
  CHECK(artifacts->write(key, wheel.path, 6, 5, "f") == 3);
  CHECK(artifacts->write(key, wheel.path, 6, 2, "cdef") == 6);
  CHECK(list_artifacts(*store.read(), key).empty());
  CHECK(artifacts->commit(key, {wheel}).empty());
  CHECK(artifacts->commit(key, {wheel}).empty());
  CHECK(artifacts->write(key, wheel.path, 6, 0, "XXXXXX") == 6);
  CHECK(list_artifacts(*store.read(), key).size() == 1);
  CHECK(read_file(artifacts->files().file(key, wheel.path)) == "abcdef");
}

TEST_CASE_METHOD(StoredArtifacts, "a file with the wrong digest, or from before a restart, must be sent again") {
  const bool restarted = GENERATE(false, true);
  artifacts->write(key, wheel.path, 6, 0, restarted ? "abcdef" : "abcXef");
  if (restarted) artifacts.emplace(folder.path / "artifacts", store, 100);
  CHECK(artifacts->commit(key, {wheel}) == std::vector{wheel.path});
  CHECK(list_artifacts(*store.read(), key).empty());
  artifacts->write(key, wheel.path, 6, 0, "abcdef");
  CHECK(artifacts->commit(key, {wheel}).empty());
  CHECK(read_file(artifacts->files().file(key, wheel.path)) == "abcdef");
}

TEST_CASE_METHOD(StoredArtifacts, "the limit is for all files, and is met before a byte is stored") {
  artifacts->write(key, "a", 60, 0, std::string(60, 'a'));
  CHECK_THROWS_WITH(artifacts->write(key, "b", 41, 0, "b"), Catch::Contains("past the limit"));
  CHECK(artifacts->files().bytes_on_disk(key) == 60);
}

TEST_CASE_METHOD(StoredArtifacts, "a path that could leave a folder is refused") {
  const std::string path = GENERATE("", "/etc/x", "../x", "a/../../x", "a//b", "a\\..\\x", "C:x", "a\nb", "\xff");
  CHECK_THROWS_AS(artifacts->write(key, path, 1, 0, "x"), InputError);
}

}  // namespace
}  // namespace weft::daemon
