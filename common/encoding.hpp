#pragma once

#include <string>
#include <string_view>

namespace weft {

/// How a text was saved. Units of one byte are UTF-8, or bytes of no known encoding.
struct Encoding {
  size_t unit_bytes = 1;
  bool big_endian = false;
  size_t mark_bytes = 0;  ///< the length of the byte order mark that the text starts with
};

/// The encoding of a text that starts so: by its byte order mark, or else by the zeros that ASCII has in UTF-16.
Encoding encoding_of(std::string_view start);

/// Any stretch of a text after its mark, as UTF-8 with LF. A broken UTF-16 or UTF-32 unit becomes U+FFFD.
std::string decode_text(std::string_view bytes, const Encoding& encoding);

}  // namespace weft
