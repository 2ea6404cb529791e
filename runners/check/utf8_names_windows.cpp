#include "runners/check/utf8_names.hpp"

namespace weft::check {

// Here libarchive keeps names in UTF-16.
Utf8Names::Utf8Names() = default;

}  // namespace weft::check
