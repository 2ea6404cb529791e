// ELF, PE, COFF and archive files, and the device code in them.
#include "common/cuda/device_code.hpp"
#include "tests/fuzz/input_file.hpp"

void fuzz(std::string_view input) {
  weft::cuda::BinaryFile file(input_file(input));
  const weft::cuda::DeviceCode code = weft::cuda::read_device_code(file);
  int64_t counted = 0;
  for (const auto& [target, bytes] : code.total()) counted += bytes;
  require(counted <= code.section_bytes, "the device code fits in its sections");
}
