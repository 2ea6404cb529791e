#pragma once

#include <initializer_list>
#include <string>

#include "common/json.hpp"
#include "common/states.hpp"
#include "common/units.hpp"

/// How records become the API's JSON.
namespace weft::daemon {

struct Member {
  const char* name;
  mutable Json value;  ///< so that it can be moved out of a list
};

/// For names that the object does not have yet. It takes a third of the time of Json's own braces.
void add_members(Json& object, std::initializer_list<Member> members);
Json object_of(std::initializer_list<Member> members);

/// Null for what is empty, absent or 0.
Json shown(const std::string& text);
Json shown(std::optional<Time> time);
Json shown(std::optional<Cause> cause);
Json shown(Duration duration);
Json unless_zero(int64_t number);

template <typename Records, typename View>
Json list_of(const Records& records, const View& view) {
  Json list = Json::array();
  for (const auto& record : records) list.push_back(view(record));
  return list;
}

/// The text of `object` and a last member that lists the records. Each goes straight into text, since 10,000 of them as
/// Json would take several times the memory.
template <typename Records, typename View>
std::string text_with_list(const Json& object, const char* name, const Records& records, const View& view) {
  std::string text = "{";
  for (const auto& [key, value] : object.items()) text += dump_json(key) + ":" + dump_json(value) + ",";
  text += dump_json(name) + ":[";
  const char* separator = "";
  for (const auto& record : records) {
    text += separator + dump_json(view(record));
    separator = ",";
  }
  text += "]}\n";
  return text;
}

}  // namespace weft::daemon
