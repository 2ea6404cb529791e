#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "common/error.hpp"
#include "common/text.hpp"
#include "matrix/expressions/syntax.hpp"
#include "matrix/expressions/version.hpp"

namespace weft::expressions {
namespace {

// GitHub's own limits.
constexpr size_t kMaxLength = 21000;
constexpr int kMaxHeight = 50;
// Parentheses add no node, but they do use the stack.
constexpr int kMaxNesting = 200;

bool is_name(std::string_view word) {
  const auto is_part = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return !word.empty() && (std::isalpha(static_cast<unsigned char>(word[0])) != 0 || word[0] == '_') &&
         std::ranges::all_of(word, is_part);
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Node parse() {
    if (text_.size() > kMaxLength) throw Fault(0, fmt::format("it is longer than {} characters", kMaxLength));
    if (trim(text_).empty()) throw Fault(0, "it is empty; write a value or a condition");
    Node node = disjunction();
    if (skip_space() < text_.size()) unexpected("an operator or the end");
    return node;
  }

 private:
  size_t skip_space() { return at_ = std::min(text_.size(), text_.find_first_not_of(" \t\r\n\f\v", at_)); }

  bool accept(std::string_view symbol) {
    if (!text_.substr(skip_space()).starts_with(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) unexpected(quote(symbol));
  }

  std::string_view word(bool with_dots) const {
    const size_t end = text_.find_first_of(with_dots ? " \t\r\n()[],!<>=&|" : " \t\r\n()[],!<>=&|.", at_);
    return text_.substr(at_, end - at_);
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    if (at_ >= text_.size()) throw Fault(at_, fmt::format("it ends where {} should follow", wanted));
    const std::string_view found = word(true).empty() ? text_.substr(at_, 1) : word(true);
    std::string fix = fmt::format("expected {}", wanted);
    if (found.starts_with('"')) fix = "text takes single quotes";
    if (found == "=") fix = "compare with ==";
    if (found == "&" || found == "and") fix = "write &&";
    if (found == "|" || found == "or") fix = "write ||";
    if (found.starts_with("${{")) fix = "leave out the ${{ }} inside an expression";
    throw Fault(at_, fmt::format("unexpected {}; {}", quote(found), fix));
  }

  static void adopt(Node& parent, Node child) {
    parent.height = std::max(parent.height, child.height + 1);
    if (parent.height > kMaxHeight) {
      throw Fault(parent.offset, fmt::format("it nests deeper than {} levels; simplify it", kMaxHeight));
    }
    parent.children.push_back(std::move(child));
  }

  static Node above(Node::Kind kind, size_t offset, Node child) {
    Node parent{kind, offset};
    adopt(parent, std::move(child));
    return parent;
  }

  Node chain(Node::Kind kind, std::string_view symbol, Node (Parser::*operand)()) {
    Node node = (this->*operand)();
    while (accept(symbol)) {
      if (node.kind != kind) node = above(kind, at_ - symbol.size(), std::move(node));
      adopt(node, (this->*operand)());
    }
    return node;
  }

  Node comparisons(std::initializer_list<std::string_view> symbols, Node (Parser::*operand)()) {
    Node node = (this->*operand)();
    for (const auto* symbol = symbols.begin(); symbol != symbols.end();) {
      if (!accept(*symbol)) {
        ++symbol;
        continue;
      }
      node = above(Node::Kind::comparison, at_ - symbol->size(), std::move(node));
      node.text = *symbol;
      adopt(node, (this->*operand)());
      symbol = symbols.begin();
    }
    return node;
  }

  Node disjunction() { return chain(Node::Kind::any, "||", &Parser::conjunction); }
  Node conjunction() { return chain(Node::Kind::all, "&&", &Parser::equality); }
  Node equality() { return comparisons({"==", "!="}, &Parser::relation); }
  Node relation() { return comparisons({"<=", ">=", "<", ">"}, &Parser::unary); }

  Node unary() {
    const size_t start = skip_space();
    if (++nesting_ > kMaxNesting) throw Fault(start, fmt::format("it nests deeper than {} levels", kMaxHeight));
    Node node = accept("!") ? above(Node::Kind::negation, start, unary()) : indexed();
    --nesting_;
    return node;
  }

  Node indexed() {
    const bool grouped = text_.substr(at_).starts_with('(');
    Node node = primary();
    while (grouped || node.kind != Node::Kind::literal) {
      const size_t start = skip_space();
      const bool bracket = accept("[");
      if (!bracket && !accept(".")) break;
      const bool wildcard = accept("*");
      node = above(wildcard ? Node::Kind::wildcard : Node::Kind::index, start, std::move(node));
      if (!wildcard) adopt(node, bracket ? disjunction() : property());
      if (bracket) expect("]");
    }
    return node;
  }

  Node property() {
    const std::string name(word(false));
    if (!is_name(name)) unexpected("a name; write other keys as ['key']");
    at_ += name.size();
    return {Node::Kind::literal, at_ - name.size(), name, name};
  }

  Node primary() {
    const size_t start = at_;
    if (accept("(")) {
      Node node = disjunction();
      expect(")");
      return node;
    }
    if (accept("'")) return string(start);
    const bool numeric = text_.substr(at_, 1).find_first_of("0123456789+-.") == 0;
    const std::string typed(word(numeric));
    if (numeric && std::isnan(parse_number(typed))) unexpected("a number; put text and versions in single quotes");
    if (!numeric && !is_name(typed)) unexpected("a value");
    at_ += typed.size();
    if (numeric || typed == "NaN" || typed == "Infinity") {
      return {Node::Kind::literal, start, typed, number_json(parse_number(typed))};
    }
    if (typed == "null") return {Node::Kind::literal, start, typed};
    if (typed == "true" || typed == "false") return {Node::Kind::literal, start, typed, typed == "true"};
    return accept("(") ? call(typed, start) : Node{Node::Kind::context, start, typed};
  }

  Node string(size_t start) {
    std::string value;
    for (;; ++at_) {
      if (at_ >= text_.size()) throw Fault(start, "the quote is not closed; write a ' inside text as ''");
      if (text_[at_] == '\'' && text_.substr(++at_, 1) != "'") break;
      value += text_[at_];
    }
    return {Node::Kind::literal, start, std::string(text_.substr(start, at_ - start)), value};
  }

  Node call(const std::string& name, size_t start) {
    Node node{Node::Kind::call, start, name};
    const Function& function = find_function(name, start);
    node.function = &function;
    if (!accept(")")) {
      do {
        adopt(node, disjunction());
      } while (accept(","));
      expect(")");
    }
    const size_t count = node.children.size();
    if (count < function.least || count > function.most) {
      const bool few = count < function.least;
      std::string_view bound;
      if (function.least != function.most) bound = few ? "at least " : "at most ";
      throw Fault(start, fmt::format("{}() takes {}{}, not {}", function.name, bound,
                                     counted(few ? function.least : function.most, "argument"), count));
    }
    if (function.name == "case" && count % 2 == 0) {
      throw Fault(start, "case() takes pairs of a condition and a value, then a default");
    }
    if (function.name == "match") check_match(node);
    return node;
  }

  // A constant mistake is reported now, even if no job ever reaches it.
  static void check_match(const Node& node) {
    for (const auto& argument : node.children) {
      if (!argument.literal.is_number_float()) continue;
      throw Fault(argument.offset, fmt::format("a version is text; write '{}' in quotes", argument.text));
    }
    const Node& range = node.children[1];
    try {
      if (range.literal.is_string()) version_matches("0", range.literal.get<std::string>());
    } catch (const InputError& error) {
      throw Fault(range.offset, error.what());
    }
  }

  std::string_view text_;
  size_t at_ = 0;
  int nesting_ = 0;
};

}  // namespace

Node parse_syntax(std::string_view text) { return Parser(text).parse(); }

}  // namespace weft::expressions
