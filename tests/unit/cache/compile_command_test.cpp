#include "runners/launcher/compile_command.hpp"

#include <catch2/catch.hpp>

#include "common/text.hpp"
#include "runners/launcher/dependencies.hpp"
#include "runners/launcher/inputs.hpp"
#include "tests/unit/scratch_folder.hpp"

namespace weft::launcher {
namespace {

CompileCommand read_text(std::string_view command) {
  return read_compile_command(read_command_line(split(command, ' ')), PortablePaths());
}

TEST_CASE("a dependency file gives each file once, whatever its escapes and rules") {
  CHECK(parse_dependencies("a\\ b.o c.o : a.c \\\r\n in\\ dir/b\\#.h $$c.h\n\nin\\ dir/b\\#.h:\nd.o: a.c d:e.h") ==
        Words{"a.c", "in dir/b#.h", "$c.h", "d:e.h"});
}

TEST_CASE("a header's name is found wherever a directive has it") {
  const Words names = header_names(
      "#include <a/b>\r\n # if X && \\\r\n HAS(\"c d.h\")\n#define E QUOTE(e.h)\n#error <f.h>\nconst char* g = "
      "\"g.h\";");
  for (const char* name : {"a/b", "c d.h", "e.h"}) CHECK_THAT(names, Catch::VectorContains(std::string(name)));
  for (const char* name : {"f.h", "g.h", "X"}) CHECK_THAT(names, !Catch::VectorContains(std::string(name)));
}

TEST_CASE("nvcc's spellings of an option are one flag") {
  const auto plain = read_text("nvcc -rdc=true -I a -I b -isystem c -DX=1 -MD -MF k.d -c k.cu -o k.o");
  const auto other = read_text(
      "nvcc -dc --include-path=a,b -isystem=c --define-macro X=1 --generate-dependencies-with-compile "
      "--dependency-output k.d -ccbin=/elsewhere/g++ k.cu --output-file=k.o");
  CHECK(other.obstacle.empty());
  CHECK(other.flags == plain.flags);
  CHECK(other.dependency_file == "k.d");
  CHECK(other.output_options == Words{"-o", "k.o", "-MT", "k.o"});
}

TEST_CASE("a compile whose result could differ on another runner says so") {
  CHECK(read_text("nvcc -arch=native -c k.cu").obstacle == "it has -arch=native");
  CHECK(read_text("gcc -c a.c b.c").obstacle == "it has several sources");
  CHECK(read_text("gcc -c a.S").obstacle == "only C, C++ and nvcc's CUDA are stored");
  CHECK(read_text("clang++ -x cuda -c a.cpp").obstacle == "only C, C++ and nvcc's CUDA are stored");
  CHECK(read_text("gcc -DBUILT=__DATE__ -c a.c").obstacle == "an option names the date or the time");
  CHECK(read_text("gcc -D__DATE__=0 -c a.c").obstacle.empty());
  CHECK_THAT(read_text("gcc -march=native -c a.c").flags.at(0), Catch::StartsWith("-march=native on processor "));
}

TEST_CASE("another processor gives -march=native another digest, though the text is the same") {
  const ScratchFolder folder;
  CompileCommand command{.source = (folder.path / "a.c").string()};
  write_file(command.source, "int x;\n");
  const auto digest_on = [&](const std::string& processor) {
    command.flags = {"-march=native on processor " + processor};
    return scan_inputs("c++", command, PortablePaths()).digest;
  };
  const std::string first = digest_on("one");
  CHECK(digest_on("another") != first);
  CHECK(digest_on("one") == first);
}

}  // namespace
}  // namespace weft::launcher
