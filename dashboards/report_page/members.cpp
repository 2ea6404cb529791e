#include "dashboards/report_page/members.hpp"

#include <algorithm>
#include <utility>

namespace weft::report_page {
namespace {

// A run of digits, or one other byte. The length goes first, so that a longer number is the greater.
std::pair<size_t, std::string_view> take_token(std::string_view& text) {
  const size_t length = std::clamp<size_t>(text.find_first_not_of("0123456789"), 1, text.size());
  const std::string_view token = text.substr(0, length);
  text.remove_prefix(length);
  return {length, token};
}

}  // namespace

const Json& member(const Json& object, std::string_view key) {
  static const Json kAbsent;
  const auto found = object.find(key);
  return found == object.end() ? kAbsent : *found;
}

std::string text_of(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  if (value.is_string()) return value.get<std::string>();
  return value.is_number() ? dump_json(value) : "";
}

double amount_of(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return value.is_number() ? std::clamp(value.get<double>(), 0.0, 1e14) : 0;
}

std::vector<std::string> texts_of(const Json& object, std::string_view key) {
  std::vector<std::string> texts;
  for (const Json& item : member(object, key)) {
    if (item.is_string()) texts.push_back(item.get<std::string>());
  }
  return texts;
}

bool has_passed(const Json& job) { return text_of(job, "state") == "passed"; }
bool has_failed(const Json& job) { return text_of(job, "state") == "failed"; }
bool may_fail(const Json& job) { return member(job, "allowed_failure") == true; }

bool naturally_before(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    const auto left = take_token(a);
    const auto right = take_token(b);
    if (left != right) return left < right;
  }
  return !b.empty();
}

Jobs sorted_jobs(const Json& run) {
  std::vector<std::pair<std::string, const Json*>> named;
  for (const Json& job : member(run, "jobs"))
    named.emplace_back(text_of(job, "task") + '\0' + text_of(job, "name"), &job);
  std::ranges::sort(named, [](const auto& a, const auto& b) { return naturally_before(a.first, b.first); });
  Jobs jobs;
  for (const auto& [name, job] : named) jobs.push_back(job);
  return jobs;
}

}  // namespace weft::report_page
