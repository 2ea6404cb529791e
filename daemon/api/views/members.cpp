#include "daemon/api/views/members.hpp"

namespace weft::daemon {

void add_members(Json& object, std::initializer_list<Member> members) {
  auto& entries = object.get_ref<Json::object_t&>();
  for (const Member& member : members) entries.emplace_back(member.name, std::move(member.value));
}

Json object_of(std::initializer_list<Member> members) {
  // Growing copies every member, so there is room for those that are added later.
  constexpr size_t kSpare = 26;
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(members.size() + kSpare);
  add_members(object, members);
  return object;
}

Json shown(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json shown(std::optional<Time> time) { return time ? Json(format_time(*time)) : Json(); }
Json shown(std::optional<Cause> cause) { return cause ? Json(to_string(*cause)) : Json(); }
Json shown(Duration duration) { return duration == Duration(0) ? Json() : Json(to_seconds(duration)); }
Json unless_zero(int64_t number) { return number == 0 ? Json() : Json(number); }

}  // namespace weft::daemon
