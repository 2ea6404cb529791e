// A file's name, a NUL, and its bytes: archives, their metadata, and every rule over what is in them.
#include "runners/check/findings_json.hpp"
#include "tests/fuzz/input_file.hpp"

void fuzz(std::string_view input) {
  using namespace weft;
  static const CheckRules rules = check_rules_from_json(Json::parse(R"({"libraries": ["system"], "forbid": ["libz*"],
      "glibc": ["2.17"], "cuda": ["80"], "size": ["1KB"], "growth": ["0%"], "names": ["pkg"]})"));
  const std::string name(take_until(input, '\0'));
  const check::Packages packages = check::read_packages(input_file(input), name, fs::temp_directory_path());
  const check::Findings findings = check::judge(packages, rules, check::sizes_to_json(packages));
  for (const check::Package& package : packages) {
    require(package.error.empty() || !findings.breaches.empty(), "what cannot be read fails");
    dump_json(check::package_to_json(package));
  }
  dump_json(check::findings_to_json(findings));
}
