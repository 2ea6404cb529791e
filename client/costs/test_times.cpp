#include "client/costs/test_times.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <pugixml.hpp>
#include <span>

#include "common/decimal.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

using reports::TestTime;

bool mentions(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// Maven writes 1,234.5; some locales write 0,25; GoogleTest's JSON adds an "s".
double test_seconds(std::string_view written, const std::string& test, const std::string& name) {
  std::string text(trim(written));
  if (text.ends_with('s')) text.pop_back();
  if (text.empty()) return 0;
  if (mentions(text, ".")) std::erase(text, ',');
  std::ranges::replace(text, ',', '.');
  const auto seconds = parse_decimal(text);
  if (!seconds)
    throw InputError({name}, fmt::format("test {} has the time {}; it must be seconds", quote(test), quote(written)));
  return *seconds;
}

std::string full_test_name(const std::string& suite, const std::string& test) {
  return suite.empty() || suite == test || test.starts_with(suite + ".") ? test : suite + "." + test;
}

// CTest fails the run for these, though its reports list them among the skipped.
bool could_not_start(std::string_view reason) {
  return reason.starts_with("Unable to find executable") || reason.starts_with("Unable to find required file") ||
         reason == "Required Files Missing";
}

TestTime junit_case(const pugi::xml_node& element, const std::string& name) {
  TestTime test{full_test_name(element.attribute("classname").value(), element.attribute("name").value())};
  test.seconds = test_seconds(element.attribute("time").value(), test.name, name);
  const std::string_view status = element.attribute("status").value();
  const pugi::xml_node skipped = element.child("skipped");
  if (skipped || status == "notrun" || status == "disabled") test.state = "skipped";
  if (element.child("failure") || element.child("error") || could_not_start(skipped.attribute("message").value()))
    test.state = "failed";
  return test;
}

TestTime ctest_case(const pugi::xml_node& element, const std::string& name) {
  TestTime test{element.child_value("Name")};
  const std::string_view status = element.attribute("Status").value();
  if (status != "passed") test.state = status == "notrun" ? "skipped" : "failed";
  for (const pugi::xml_node& measurement : element.child("Results")) {
    const std::string_view what = measurement.attribute("name").value();
    const std::string_view value = measurement.child_value("Value");
    if (what == "Execution Time") test.seconds = test_seconds(value, test.name, name);
    if (what == "Completion Status" && could_not_start(value)) test.state = "failed";
  }
  return test;
}

// pugixml parses and walks without recursion, so no depth can exhaust the stack.
struct XmlTestFinder : pugi::xml_tree_walker {
  explicit XmlTestFinder(std::string file) : name(std::move(file)) {}

  bool for_each(pugi::xml_node& node) override {
    const std::string_view tag = node.name();
    if (tag == "testcase") tests.push_back(junit_case(node, name));
    if (tag == "Test" && node.child("Name")) tests.push_back(ctest_case(node, name));
    return true;
  }

  std::string name;
  std::vector<TestTime> tests;
};

std::vector<TestTime> xml_tests(const std::string& text, const std::string& name) {
  pugi::xml_document document;
  const auto parsed =
      document.load_buffer(text.data(), text.size(), pugi::parse_cdata | pugi::parse_escapes, pugi::encoding_utf8);
  if (!parsed) {
    const auto line = std::ranges::count(std::string_view(text).substr(0, parsed.offset), '\n') + 1;
    throw InputError({name, static_cast<int>(line)},
                     fmt::format("the XML is cut short or corrupt: {}", lower(parsed.description())));
  }
  XmlTestFinder finder(name);
  document.traverse(finder);
  return std::move(finder.tests);
}

std::vector<TestTime> googletest_json_tests(const std::string& text, const std::string& name) try {
  const Json report = parse_json(text, name, JsonValues::any);
  std::vector<TestTime> tests;
  for (const auto& suite : report.at("testsuites")) {
    for (const auto& item : suite.at("testsuite")) {
      TestTime test{full_test_name(suite.at("name").get<std::string>(), item.at("name").get<std::string>())};
      test.seconds = test_seconds(member_or<std::string>(item, "time", ""), test.name, name);
      if (member_or<std::string>(item, "result", "COMPLETED") != "COMPLETED") test.state = "skipped";
      if (item.contains("failures")) test.state = "failed";
      tests.push_back(std::move(test));
    }
  }
  return tests;
} catch (const Json::exception&) {
  throw InputError({name}, "this is not the JSON that GoogleTest writes");
}

// `lines` are one test's, from its "Command:" on. Its own output may hold the same markers, so the last time counts.
TestTime ctest_log_case(std::span<const std::string> lines, TestTime test, const std::string& name) {
  constexpr std::string_view kTime = "Test time =";
  for (size_t i = lines.size(); i-- > 1;) {
    const std::string& line = lines[i];
    if (!line.starts_with(kTime) || !line.ends_with(" sec") || !lines[i - 1].ends_with("<end of output>")) continue;
    test.seconds = test_seconds(line.substr(kTime.size(), line.size() - kTime.size() - 4), test.name, name);
    if (i + 2 >= lines.size() || (lines[i + 2] != "Test Passed." && lines[i + 2] != "Test Pass Reason:"))
      test.state = "failed";
    break;
  }
  // CTest writes "Test Passed." of a test that it never started.
  if (test.state == "passed" && !lines.empty() && lines[0] == R"(Command: "")") test.state = "skipped";
  return test;
}

std::vector<TestTime> ctest_log_tests(const std::string& text, const std::string& name) {
  constexpr std::string_view kName = " Test: ";
  const auto lines = split(text, '\n');
  std::vector<TestTime> tests;
  for (size_t i = 2; i < lines.size(); ++i) {
    const size_t at = lines[i].find(kName);
    if (at == std::string::npos) continue;
    const std::string test = lines[i].substr(at + kName.size());
    if (lines[i - 1] != lines[i].substr(0, at) + " Testing: " + test) continue;
    const std::string last = '"' + test + "\" end time:";
    const auto rest = std::span(lines).subspan(i + 1);
    const auto end = std::ranges::find_if(rest, [&](const std::string& line) { return line.starts_with(last); });
    if (end == rest.end()) break;
    tests.push_back(
        ctest_log_case({rest.begin(), end}, {test, 0, could_not_start(lines[i - 2]) ? "failed" : "passed"}, name));
    i += end - rest.begin();
  }
  return tests;
}

std::string_view writer_of(std::string_view text) {
  const std::string_view head = trim(text.substr(0, 4096));
  if (!head.starts_with('<')) return head.starts_with('{') ? "GoogleTest's JSON" : "CTest's log";
  if (mentions(head, "<Site")) return "CTest's XML";
  return mentions(head, R"(name="AllTests")") ? "GoogleTest's XML" : "JUnit";
}

}  // namespace

bool is_test_report(std::string_view head) {
  head = trim(head.substr(0, 4096));
  if (head.starts_with('<'))
    return mentions(head, "<testsuite") || (mentions(head, "<Site") && mentions(head, "<Testing>"));
  if (head.starts_with('{')) return mentions(head, "\"testsuites\"") && mentions(head, "\"tests\"");
  return head.starts_with("Start testing:");
}

std::vector<TestTime> parse_test_times(const std::string& text, const std::string& name) {
  if (trim(text).starts_with('<')) return xml_tests(text, name);
  return trim(text).starts_with('{') ? googletest_json_tests(text, name) : ctest_log_tests(text, name);
}

void TestReports::add(const std::string& text, const std::string& name) {
  if (!reports_.insert(std::hash<std::string>()(text)).second) return;
  auto& times = times_by_writer_[writer_of(text)];
  for (auto& test : parse_test_times(text, name)) {
    if (const int time = ++times[test.name]; time > 1) test.name += fmt::format(" #{}", time);
    if (names_.insert(test.name).second) tests_.push_back(std::move(test));
  }
}

}  // namespace weft::client
