#include "daemon/api/cost_upload.hpp"

namespace weft::daemon {

CostUpload read_cost_upload(const Json& body) {
  const Json plan = member_or(body, "plan", Json::object());
  const auto planned = [&](std::string_view name) {
    return std::clamp<int64_t>(member_or<int64_t>(plan, name, 0), 0, INT32_MAX);
  };
  const Duration began(std::clamp<int64_t>(body.at("began_ms").get<int64_t>(), 0, int64_t{1} << 50));
  CostUpload upload{.began_at = Time(began),
                    .plan = {planned("compiles"), planned("cuda_compiles")},
                    .last = member_or(body, "end", false)};
  for (const Json& edge : member_or(body, "edges", Json::array())) upload.edges.push_back(edge_from_json(edge));
  for (const Json& test : member_or(body, "tests", Json::array()))
    upload.tests.push_back(reports::test_from_json(test));
  return upload;
}

}  // namespace weft::daemon
