#include "runners/cache/read_ahead.hpp"

#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <catch2/catch.hpp>

#include "runners/cache/folder_store.hpp"
#include "tests/unit/scratch_folder.hpp"

namespace weft::cache {
namespace {

TEST_CASE("the next job of a name reads its compiler before any compile asks, and passes over a pipe") {
  const ScratchFolder folder;
  const std::string compiler = (folder.path / "z-compiler").string();
  const std::string assembler = (folder.path / "assembler").string();
  write_file(compiler, "compiler");
  write_file(assembler, "assembler");
  FolderStore store({folder.path / "store", 1 << 20});
  Shelf shelf(store, [](const std::string& warning) { FAIL(warning); });
  {
    SourceFiles files;
    ReadAhead first(shelf, files, "build");
    files.programs_digest({compiler, assembler}, "");
    first.pass_on();
  }

  fs::remove(assembler);
  REQUIRE(mkfifo(assembler.c_str(), 0600) == 0);
  pollfd reads{inotify_init1(IN_CLOEXEC), POLLIN, 0};
  REQUIRE(inotify_add_watch(reads.fd, compiler.c_str(), IN_ACCESS) >= 0);
  SourceFiles files;
  const ReadAhead second(shelf, files, "build");
  CHECK(poll(&reads, 1, 60'000) == 1);
  CHECK(files.installed_files_used().programs.empty());
  close(reads.fd);
}

}  // namespace
}  // namespace weft::cache
