#include "runners/launcher/compile_command.hpp"

#include <catch2/catch.hpp>

#include "common/text.hpp"
#include "runners/launcher/dependencies.hpp"

namespace weft::launcher {
namespace {

CompileCommand read_text(std::string_view command) {
  return read_compile_command(read_command_line(split(command, ' ')), PortablePaths());
}

TEST_CASE("a dependency file gives each file once, whatever its escapes and rules") {
  CHECK(parse_dependencies("a\\ b.o c.o : a.c \\\r\n in\\ dir/b\\#.h $$c.h\n\nin\\ dir/b\\#.h:\nd.o: a.c d:e.h") ==
        Words{"a.c", "in dir/b#.h", "$c.h", "d:e.h"});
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
  CHECK_THAT(read_text("gcc -march=native -c a.c").flags.at(0), Catch::StartsWith("-march=native on processor "));
}

}  // namespace
}  // namespace weft::launcher
