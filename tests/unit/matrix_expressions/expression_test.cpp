#include "matrix/expressions/expression.hpp"

#include <catch2/catch.hpp>

#include <random>
#include <string>
#include <vector>
#include "matrix/expressions/value.hpp"

#include "matrix/expressions/version.hpp"

using namespace weft::expressions;
using Catch::Contains;
using weft::Json;

TEST_CASE("a template pastes text, and a lone expression keeps its type") {
  const Json context{{"matrix", {{"n", 13.0}, {"list", {1, 2}}}}};
  CHECK(Template::parse("cuda-${{ matrix.n }}${{ matrix.absent }}-${{ '}}' }}").render(context) == "cuda-13-}}");
  CHECK(Template::parse("${{ MATRIX.list }}").evaluate(context) == Json{1, 2});
  CHECK(Template::parse("$ {{ x }}").is_constant());
  CHECK_THROWS_WITH(Template::parse("a ${{ b"), Contains("is not closed"));
}

TEST_CASE("an expression lists what it reads and the literals that it compares with") {
  const auto expression = Expression::parse("3.10 == matrix['py'] && event.labels[params.i].name", {"f.yml", 2, 5});
  std::vector<std::vector<std::string>> paths;
  for (const auto& reference : expression.references()) paths.push_back(reference.path);
  CHECK(paths == std::vector<std::vector<std::string>>{{"matrix", "py"}, {"event", "labels"}, {"params", "i"}});

  const auto comparisons = expression.comparisons();
  REQUIRE(comparisons.size() == 1);
  CHECK(comparisons[0].typed == "3.10");
  CHECK(to_string(comparisons[0].reference.place) == "f.yml:2:13");
}

TEST_CASE("the logical operators give an operand, and skip the one that cannot matter") {
  CHECK(Expression::parse("'' || 'b'").evaluate(Json::object()) == "b");
  CHECK(Expression::parse("0 && fromJSON('not JSON')").evaluate(Json::object()) == 0);
  CHECK_THROWS_AS(Expression::parse("1 && fromJSON('not JSON')").evaluate(Json::object()), ExpressionError);
}

TEST_CASE("versions order as their numbers do, and ranges agree with that order") {
  std::mt19937 random(4);
  const auto numbers = [&] { return std::vector<size_t>{random() % 3, random() % 12, random() % 12}; };
  const auto text = [](const std::vector<size_t>& parts) {
    return std::to_string(parts[0]) + "." + std::to_string(parts[1]) + "." + std::to_string(parts[2]);
  };
  for (int round = 0; round < 500; ++round) {
    const auto left = numbers();
    const auto right = numbers();
    CAPTURE(left, right);
    CHECK((compare_versions(text(left), text(right)) < 0) == (left < right));
    CHECK(version_matches(text(left), ">=" + text(right)) == (left >= right));
  }
}

TEST_CASE("case is folded in every script, but for the letters that GitHub leaves alone") {
  using weft::expressions::fold_case;
  CHECK(fold_case("\u00e9\u03c2\u044f\u1e01\u2d00") == "\u00c9\u03a3\u042f\u1e00\u10a0");
  CHECK(fold_case("\u0131\u017f\u00df\xff") == "\u0131\u017f\u00df\xff");
}
