#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/json.hpp"

/// Reading a run and its jobs. A fork may have written them, so a member of another type counts as absent.
namespace weft::report_page {

using Jobs = std::vector<const Json*>;

/// Null where it is absent.
const Json& member(const Json& object, std::string_view key);
/// The bytes of a string, or the digits of a number; else empty.
std::string text_of(const Json& object, std::string_view key);
/// From 0, also where it is absent, to a size that any unit can hold.
double amount_of(const Json& object, std::string_view key);
/// The strings of an array.
std::vector<std::string> texts_of(const Json& object, std::string_view key);

bool has_passed(const Json& job);
bool has_failed(const Json& job);
bool may_fail(const Json& job);

/// Orders runs of digits by their value, so that 3.9 comes before 3.10.
bool naturally_before(std::string_view a, std::string_view b);

/// The run's jobs by task, then by name.
Jobs sorted_jobs(const Json& run);

}  // namespace weft::report_page
