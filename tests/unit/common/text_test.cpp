#include "common/text.hpp"

#include <catch2/catch.hpp>

#include "common/crypto.hpp"
#include "common/error.hpp"
#include "common/json.hpp"

using namespace weft;
using namespace std::string_view_literals;

TEST_CASE("bytes that are not printable text are shown as escapes") {
  CHECK(display_text("caf\xC3\xA9\t\xC3\x28\xFF\x1b[2J") == "caf\xC3\xA9\t\\xc3(\\xff\\x1b[2J");
  CHECK(display_text("\xC2\x9B") == "\\xc2\\x9b");
  CHECK(display_text("\xED\xA0\x80") == "\\xed\\xa0\\x80");
}

TEST_CASE("a text file reads the same however it was saved") {
  CHECK(decode_text_file("\xEF\xBB\xBFx\r\ny\r") == "x\ny\n");
  CHECK(decode_text_file("\xFF\xFEx\0\r\0\n\0\x3D\xD8\x00\xDE"sv) == "x\n\xF0\x9F\x98\x80");
  CHECK(decode_text_file("\0x\0y"sv) == "xy");
}

TEST_CASE("UTF-16 is known without a mark, in any script, and output that only starts like it is left alone") {
  CHECK(decode_text_file("#\0 \0\x22\x6F\x57\x5B\x22\x6F\x57\x5B\n\0"sv) == "# \u6f22\u5b57\u6f22\u5b57\n");
  CHECK(decode_text_file("\x13\x27 \0d\0o\0n\0e\0"sv) == "\u2713 done");
  CHECK(decode_text_file("\0\0\xFE\xFF\0\1\xF6\0"sv) == "\U0001F600");
  CHECK(decode_text_file("\xFF\xFE").empty());
  for (const auto output : {"\xFF\xFE: no such file\n"sv, "a\0b\0: no such file\n"sv})
    CHECK(decode_text_file(output) == output);
}

TEST_CASE("half a surrogate pair takes nothing else with it") {
  CHECK(decode_text_file("\xFF\xFE\x3D\xD8'\0\x00\xDE\n\0\x3D\xD8"sv) == "\uFFFD'\uFFFD\n\uFFFD");
}

TEST_CASE("any bytes survive a URL, and so does a stray percent sign") {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  CHECK(url_decode(url_encode(bytes)) == bytes);
  CHECK(url_encode("a-_.~ /+%41\xFF") == "a-_.~%20%2F%2B%2541%FF");
  CHECK(url_decode("100%+%zz%%41%2f%4") == "100%+%zz%A/%4");
}

TEST_CASE("a near miss is suggested, and otherwise the choices are listed") {
  CHECK(suggest("pyhton", {"cuda", "python"}) == "did you mean 'python'?");
  CHECK(suggest("simd", {"cuda", "python"}) == "use one of: cuda, python");
}

TEST_CASE("JSON past its limits is refused, and bad bytes never stop a dump") {
  CHECK_THROWS_WITH(parse_json(std::string(200'000, '['), "the body"), Catch::Contains("deeper than 64"));
  CHECK(parse_json("\"[[\\\"" + std::string(100, '[') + "\"", "x").is_string());
  CHECK_THROWS_AS(parse_json("{\xFF", "x"), InputError);
  const std::string many = dump_json(std::vector<int>(250'001));
  CHECK_THROWS_WITH(parse_json(many, "the body"), Catch::Contains("more than 250000 values"));
  CHECK(parse_json(many, "the answer", JsonValues::any).size() == 250'001);
  CHECK(dump_json("\xFF") == "\"\xEF\xBF\xBD\"");
}

TEST_CASE("digests and base64 match their published vectors") {
  CHECK(sha256_hex("abc").starts_with("ba7816bf8f01cfea"));
  CHECK(hmac_sha256_hex("Jefe", "what do ya want for nothing?").starts_with("5bdcc146bf60754e"));
  CHECK(base64_encode("fooba") == "Zm9vYmE=");
  CHECK(base64_decode(base64_encode("\xFB\xFF\xFE\x01", true)) == "\xFB\xFF\xFE\x01");
  CHECK_FALSE(base64_decode("a*bc"));
}
