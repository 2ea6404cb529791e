// What loaders read of ELF, PE and Mach-O files.
#include "runners/check/linkage.hpp"

#include "tests/fuzz/input_file.hpp"

void fuzz(std::string_view input) {
  weft::cuda::BinaryFile file(input_file(input));
  for (const weft::check::Linkage& slice : weft::check::read_linkage(file)) {
    require(weft::check::may_have_linkage(input), "what is read is also recognised inside an archive");
    for (const std::string& need : slice.needs) require(input.find(need) != input.npos, "a name comes from the file");
  }
}
