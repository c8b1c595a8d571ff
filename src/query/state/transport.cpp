// A partial result as bytes: a version, the query with its columns' types, the state, and a hash of
// all that.
#include <map>

#include "partitions.hpp"

namespace sheaf::detail {
namespace {

constexpr std::string_view version = "Sheaf partial result " SHEAF_VERSION ", form 2\n";

data_type read_type(wire_reader& in) {
  const std::optional<data_type> type = data_type::from_format(in.get_text());
  wire_reader::expect(type.has_value());
  return *type;  // NOLINT(bugprone-unchecked-optional-access)
}

/// Each distinct expression is written once, after its operands, and then goes by its number.
class expr_writer {
 public:
  std::uint64_t number(const expr& of) {  // NOLINT(misc-no-recursion)
    const expr_node& node = of.node();
    if (const auto seen = by_address_.find(&node); seen != by_address_.end()) return seen->second;
    wire_writer entry;
    entry.put_text(node.operation);
    entry.put_text(node.is_literal() ? node.value.bytes : node.argument);
    if (node.is_literal()) {
      entry.put_text(node.type.format);
      entry.put(node.value.whole);
      entry.put(node.value.real);
    } else {
      entry.put(std::uint64_t{node.operands.size()});
      for (const expr& operand : node.operands) entry.put(number(operand));
    }
    const auto [found, fresh] = by_content_.try_emplace(entry.take(), by_content_.size());
    if (fresh) entries_ += found->first;
    return by_address_[&node] = found->second;
  }

  void write(wire_writer& out) const {
    out.put(std::uint64_t{by_content_.size()});
    out.put_bytes(entries_);
  }

 private:
  std::map<const expr_node*, std::uint64_t> by_address_;
  std::map<std::string, std::uint64_t> by_content_;
  std::string entries_;
};

const expr& read_reference(wire_reader& in, const std::vector<expr>& known) {
  const auto number = in.get<std::uint64_t>();
  wire_reader::expect(number < known.size());
  return known[number];
}

std::vector<expr> read_exprs(wire_reader& in) {
  std::vector<expr> known;
  for (std::size_t left = in.get_count(); left > 0; --left) {
    const std::string_view operation = in.get_text();
    const std::string_view argument = in.get_text();
    if (operation == "literal") {
      const data_type type = read_type(in);
      known.push_back(
          make_literal(type, {in.get<wide>(), in.get<double>(), std::string(argument)}));
    } else {
      std::vector<expr> operands;
      for (std::size_t k = in.get_count(); k > 0; --k)
        operands.push_back(read_reference(in, known));
      known.push_back(apply(operation, std::move(operands), argument));
    }
  }
  return known;
}

std::shared_ptr<plan> read_plan(wire_reader& in) {
  const std::vector<expr> known = read_exprs(in);
  query asked;
  for (std::vector<named_expr>* list : {&asked.aggregates, &asked.by}) {
    for (std::size_t left = in.get_count(); left > 0; --left) {
      const std::string name(in.get_text());
      list->emplace_back(name, read_reference(in, known));
    }
  }
  if (in.get<std::uint8_t>() != 0) asked.where = read_reference(in, known);
  asked.sort = in.get<std::uint8_t>() != 0;
  return std::make_shared<plan>(std::move(asked),
                                [&](const std::string&) { return read_type(in); });
}

}  // namespace

std::string identity_of(const plan& of) {
  expr_writer exprs;
  wire_writer rest;
  for (const std::vector<named_expr>* list : {&of.asked.aggregates, &of.asked.by}) {
    rest.put(std::uint64_t{list->size()});
    for (const named_expr& one : *list) {
      rest.put_text(one.name);
      rest.put(exprs.number(one.value));
    }
  }
  rest.put(of.asked.where.has_value());
  if (of.asked.where) rest.put(exprs.number(*of.asked.where));
  rest.put(of.asked.sort);
  for (const data_type& type : of.column_types) rest.put_text(type.format);
  wire_writer all;
  exprs.write(all);
  return all.take() + rest.take();
}

std::string to_bytes(const query_state& state) {
  wire_writer out;
  // Nearly always enough, and pages that stay untouched cost nothing.
  out.reserve(state.account.used());
  out.put_bytes(version);
  out.put_bytes(identity_of(*state.planned));
  out.put(std::uint64_t{state.tables.size()});
  for (const auto& one : state.tables) one->write(out);
  return out.take_with_hash();
}

std::shared_ptr<query_state> state_from_bytes(std::string_view bytes) {
  if (!bytes.starts_with(version))
    reject("the bytes are not a partial result of Sheaf " SHEAF_VERSION);
  wire_reader in = wire_reader::between(version, bytes);
  auto state = std::make_shared<query_state>(read_plan(in), run_options{});
  const std::size_t tables = in.get_count();
  wire_reader::expect(tables >= 1 &&
                      tables <= (state->planned->keys.empty() ? 1 : most_partitions));
  const isa set = cpu({.threads = 1}).instructions();
  while (state->tables.size() < tables) {
    group_table& next = *state->tables.emplace_back(
        state->make_table(set, map_places_for(std::ssize(bytes) / 16) / tables));
    next.read(in);
    next.seal();
  }
  wire_reader::expect(in.done());
  return state;
}

}  // namespace sheaf::detail
