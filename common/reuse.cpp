#include "common/reuse.hpp"

#include "common/crypto.hpp"

namespace weft {

Json seen_to_json(const Seen& seen) {
  return {{"parts", seen.parts}, {"problem", seen.problem}, {"unmatched", seen.unmatched}};
}

Seen seen_from_json(const Json& object) try {
  return {object.at("parts").get<KeyParts>(), object.at("problem").get<std::string>(),
          object.at("unmatched").get<std::vector<std::string>>()};
} catch (const Json::exception&) {
  return {.problem = "its files and image were not looked at; submit it with `weft run`"};
}

std::string what_to_see(const Work& work) {
  if (work.reuse.is_null() || (work.reuse.at("paths").empty() && work.container.image.empty())) return "";
  return sha256_hex(dump_json(Json::array({work.reuse.at("paths"), work.container.image})));
}

}  // namespace weft
