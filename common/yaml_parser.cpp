// Builds a Yaml tree from yaml-cpp's events, so that every limit applies while the file is still being read.
#include <fmt/format.h>
#include <yaml-cpp/emitterstyle.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <sstream>

#include "common/text.hpp"
#include "common/yaml.hpp"
#include "common/yaml_source.hpp"

namespace weft {
namespace {

constexpr size_t kMaxAliasBytes = 48 << 20;
// Each value holds a copy of its file's path.
constexpr size_t kMaxPathBytes = 64 << 20;

struct MeasuredYaml {
  Yaml node;
  size_t bytes = 0;  // roughly the memory that a copy takes
  size_t height = 0;
};

struct OpenCollection {
  MeasuredYaml value;
  YAML::anchor_t anchor = 0;
  bool flow = false;
  std::optional<Yaml> key;
  std::map<std::string, size_t> index;
  std::set<std::string> merged;
};

class YamlTreeBuilder : public YAML::EventHandler {
 public:
  YamlTreeBuilder(const YamlSource& source, const YamlOptions& options) : source_(source), options_(options) {}

  Yaml take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // On a stray comma yaml-cpp starts empty documents for ever.
    if (mark.pos == document_start_) throw source_.syntax_error(mark.pos, place(mark), "unexpected text");
    document_start_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Yaml node = start(Yaml::Kind::null, mark);
    node.text = source_.null_as_typed(mark.pos, wants_key());
    if (node.text.empty() && !open_.empty() && open_.back().key) node.place = open_.back().key->place;
    finish({std::move(node)}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Yaml node = start(Yaml::Kind::scalar, mark);
    node.quoted = tag == "!" || tag == "tag:yaml.org,2002:str";
    if (tag == "tag:yaml.org,2002:null") node.kind = Yaml::Kind::null;
    const bool in_flow = !open_.empty() && open_.back().flow;
    if (tag != "?") {
      source_.check_quote(mark.pos, node.place, open_.empty() || in_flow ? 0 : open_.back().value.node.place.column);
    } else if (in_flow && value.ends_with('$') && source_.content(mark.pos).starts_with(value + "{{")) {
      throw InputError(node.place, std::string(kUnquotedExpression));
    }
    // `if: !a && b` would otherwise lose its first word without a trace.
    if (tag.size() > 1 && tag[0] == '!') {
      throw InputError(node.place, fmt::format("unknown tag {}; put a value that starts with ! in quotes", quote(tag)));
    }
    if (tag == "!" && source_.has_bare_tag(mark.pos)) {
      throw InputError(node.place, "YAML drops a ! before a space; put a value that starts with ! in quotes");
    }
    node.text = valid_text(value, mark);
    finish({std::move(node)}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw InputError(place(mark), "this alias is inside the value that it names, which makes a cycle; remove it");
    }
    check_depth(found->second.height, place(mark));
    charge(found->second.bytes, place(mark));
    attach(found->second);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(Yaml::Kind::list, mark, anchor, style);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(Yaml::Kind::map, mark, anchor, style);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  Place place(const YAML::Mark& mark) const { return source_.place(mark.pos, mark.line, mark.column); }
  bool wants_key() const { return !open_.empty() && open_.back().value.node.is_map() && !open_.back().key; }

  Yaml start(Yaml::Kind kind, const YAML::Mark& mark) {
    Yaml node;
    node.kind = kind;
    node.place = place(mark);
    ++values_;
    if (values_ > kMaxYamlValues) {
      throw InputError(node.place, fmt::format("the file has more than {} values; split it", kMaxYamlValues));
    }
    if (values_ * node.place.file.size() > kMaxPathBytes) {
      throw InputError(node.place, "the file has too many values for so long a path; shorten the path, or split it");
    }
    if (kind != Yaml::Kind::null && open_.empty() && !root_.is_null()) {
      // A first key that is mistyped reads as a document of its own, which is one text.
      if (root_.kind == Yaml::Kind::scalar) throw source_.syntax_error(mark.pos, node.place, "a text stands above");
      throw InputError(node.place, "a second YAML document starts here; remove the `---` or check the indentation");
    }
    return node;
  }

  std::string valid_text(std::string_view value, const YAML::Mark& mark) const {
    std::string text;
    while (!value.empty()) {
      const size_t length = static_cast<unsigned char>(value[0]) < 0x80 ? 1 : utf8_length(value);
      if (length > 0) {
        text.append(value.substr(0, length));
      } else if ((value[0] == '\xA0' || value[0] == '\x85') && source_.content(mark.pos).starts_with('"')) {
        // yaml-cpp writes the escapes \_ and \N as Latin-1.
        append_utf8(text, static_cast<unsigned char>(value[0]));
      } else {
        throw InputError(place(mark),
                         fmt::format("{} is not UTF-8; save the file as UTF-8", quote(text.append(value))));
      }
      value.remove_prefix(std::max<size_t>(length, 1));
    }
    return text;
  }

  void check_depth(size_t height, const Place& at) const {
    if (open_.size() + height <= kMaxYamlDepth) return;
    throw InputError(at, fmt::format("the file nests deeper than {} levels; flatten it", kMaxYamlDepth));
  }

  void charge(size_t bytes, const Place& at) {
    alias_bytes_ += bytes;
    if (alias_bytes_ > kMaxAliasBytes) {
      throw InputError(at, "the aliases expand to more than 48 MiB; use fewer aliases inside aliases");
    }
  }

  void open(Yaml::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
    check_depth(1, place(mark));
    OpenCollection collection{{start(kind, mark), 0, 1}, anchor, style == YAML::EmitterStyle::Flow};
    // An anchor's column says nothing of how far the entries are indented.
    collection.flow = collection.flow || anchor != 0;
    open_.push_back(std::move(collection));
  }

  void close() {
    OpenCollection done = std::move(open_.back());
    open_.pop_back();
    finish(std::move(done.value), done.anchor);
  }

  void finish(MeasuredYaml value, YAML::anchor_t anchor) {
    value.bytes += sizeof(Yaml) + value.node.text.size() + value.node.place.file.size();
    if (anchor != 0) {
      charge(value.bytes, value.node.place);
      anchors_[anchor] = value;
    }
    attach(std::move(value));
  }

  void attach(MeasuredYaml value) {
    if (open_.empty()) {
      if (root_.is_null()) root_ = std::move(value.node);
      return;
    }
    OpenCollection& parent = open_.back();
    parent.value.bytes += value.bytes;
    parent.value.height = std::max(parent.value.height, value.height + 1);
    if (parent.value.node.is_list()) {
      parent.value.node.items.push_back(std::move(value.node));
    } else if (!parent.key) {
      if (value.node.is_list() || value.node.is_map()) {
        throw InputError(value.node.place, "a key must be text; put a value that starts with { or [ in quotes");
      }
      parent.key = std::move(value.node);
    } else {
      if (options_.merge_keys && parent.key->text == "<<" && !parent.key->quoted) {
        merge(parent, std::move(value.node));
      } else {
        set(parent, {std::move(parent.key->text), std::move(parent.key->place), std::move(value.node)});
      }
      parent.key.reset();
    }
  }

  void set(OpenCollection& map, YamlEntry entry) const {
    auto& entries = map.value.node.entries;
    const auto [found, is_new] = map.index.emplace(entry.key, entries.size());
    // Azure templates repeat keys such as `${{ else }}`, and each counts.
    if (is_new || (options_.duplicate_keys && entry.key.starts_with("${{"))) {
      entries.push_back(std::move(entry));
    } else if (map.merged.erase(entry.key) > 0 || options_.duplicate_keys) {
      entries[found->second] = std::move(entry);
    } else {
      throw InputError(entry.place, fmt::format("duplicate key {}, first on line {}; keep one of them",
                                                quote(entry.key), entries[found->second].place.line));
    }
  }

  static void merge(OpenCollection& map, Yaml other) {
    if (other.is_list()) {
      for (auto& item : other.items) merge(map, std::move(item));
      return;
    }
    if (!other.is_map()) throw InputError(map.key->place, "`<<` merges a map or a list of maps, as in `<<: *base`");
    for (auto& entry : other.entries) {
      if (!map.index.emplace(entry.key, map.value.node.entries.size()).second) continue;
      map.merged.insert(entry.key);
      map.value.node.entries.push_back(std::move(entry));
    }
  }

  const YamlSource& source_;
  const YamlOptions& options_;
  std::vector<OpenCollection> open_;
  std::map<YAML::anchor_t, MeasuredYaml> anchors_;
  Yaml root_;
  size_t values_ = 0;
  size_t alias_bytes_ = 0;
  int document_start_ = -1;
};

}  // namespace

Yaml parse_yaml(std::string_view bytes, const std::string& file, const YamlOptions& options) {
  const YamlSource source(bytes, file);
  std::istringstream stream(source.text());
  YamlTreeBuilder builder(source, options);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const YAML::Mark& mark = error.mark;
    throw source.syntax_error(std::max(mark.pos, 0), source.place(mark.pos, mark.line, mark.column), error.msg);
  }
  Yaml root = builder.take();
  if (root.place.line == 0) root.place = {file, 1, 1};
  return root;
}

}  // namespace weft
