#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft {

struct Character {
  char32_t code = 0;
  size_t length = 0;  ///< in bytes of UTF-8
};

/// The valid UTF-8 character that starts `bytes`, or one of no length.
Character first_character(std::string_view bytes);
/// The length of the valid UTF-8 character that starts `bytes`, or 0.
size_t utf8_length(std::string_view bytes);
void append_utf8(std::string& text, char32_t code);

/// The one way bytes become text: invalid UTF-8 and control characters other than tab appear as \xNN.
std::string display_text(std::string_view bytes);

/// 'value' for a message: made displayable, and shortened past 80 bytes.
std::string quote(std::string_view value);

/// A text file as people save it (BOM, UTF-16, UTF-32, CRLF, CR) as UTF-8 with LF. Other bytes pass unchanged.
std::string decode_text_file(std::string_view bytes);

/// "did you mean 'x'?" for a near miss, else "use one of: a, b, c".
std::string suggest(std::string_view wrong, const std::vector<std::string>& valid);

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// "1 job", "2 jobs".
std::string counted(size_t count, std::string_view noun);

/// Escapes all but unreserved characters, for a URL's path segment or query value.
std::string url_encode(std::string_view text);
/// Undoes %NN. A % that starts no escape stays as it was typed.
std::string url_decode(std::string_view text);

}  // namespace weft
