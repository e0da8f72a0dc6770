// The grammar of statements.

#include <algorithm>
#include <utility>

#include "sql/parser.hpp"

namespace scanbound::sql {

// `first` is a query in parentheses that has been read already, from `begin` on.
Query Parser::query(std::optional<Query> first, std::size_t begin) {
  const Level level(*this);
  Query whole;
  if (first) {
    whole.branches.push_back(std::move(*first));
    whole.body.begin = begin;
  } else {
    begin = peek().begin;
    read_with(whole);
    whole.body.begin = peek().begin;
    read_core(whole);
  }
  for (bool is_combined = first.has_value(); !at_close() && !sees({";"});) {
    if (sees({"union", "intersect", "except"})) {
      // What has been read so far turns out to be only the first branch.
      if (!std::exchange(is_combined, true)) {
        Query combined{.body = whole.body, .recursive = whole.recursive, .with = std::exchange(whole.with, {})};
        whole.span = whole.body = from(whole.body.begin);
        combined.branches.push_back(std::move(whole));
        whole = std::move(combined);
      }
      at_ += sees({"all", "distinct"}, 1) ? 2 : 1;
      auto& branch = whole.branches.emplace_back();
      const auto branch_begin = peek().begin;
      read_core(branch);
      branch.span = branch.body = from(branch_begin);
    } else if (!read_ending(whole)) {
      // These belong to the INSERT whose rows this query gives.
      if (sees({"returning"}) || (sees({"on"}) && sees({"conflict"}, 1))) break;
      pass_over(whole);
    }
  }
  whole.span = from(begin);
  whole.body = from(whole.body.begin);
  return whole;
}

void Parser::pass_over(Query& query) {
  const auto begin = peek().begin;
  if (sees({"(", "["})) {
    query.others.push_back(primary());
  } else {
    next();
  }
  query.unread.push_back(from(begin));
}

void Parser::read_with(Query& query) {
  if (!take("with")) return;
  query.recursive = peek(1).is_name() && !sees({"as"}, 1) && take("recursive");
  for (bool more = true; more && peek().is_name(); more = take(",")) {
    const auto begin = next().begin;
    CommonQuery common{from(begin)};
    if (take("(")) up_to_close();
    common.name_and_columns = from(begin);
    while (sees({"as", "not", "materialized"})) ++at_;
    common.head = from(begin);
    if (!take("(")) return;
    common.query = std::make_shared<Query>(this->query());
    next();
    query.with.push_back(std::move(common));
    // SEARCH ... SET name, and CYCLE ... USING name
    while (sees({"search", "cycle"})) {
      const auto* last_word = next().is("search") ? "set" : "using";
      while (!at_close() && !next().is(last_word)) {
      }
      if (peek().is_name()) ++at_;
    }
  }
}

// All of a query but its WITH, any UNION, and what `read_ending` reads.
void Parser::read_core(Query& query) {
  if (take("(")) {
    query.branches.push_back(this->query());
    next();
    return;
  }
  if (!read_verb(query)) return;
  while (!at_close() && !sees({"union", "intersect", "except", "order", "limit", "offset", "fetch", "for", ";"})) {
    if ((query.writes() && read_write_clause(query)) || read_clause(query)) continue;
    if (sees({"returning"}) || (sees({"on"}) && sees({"conflict"}, 1))) return;
    pass_over(query);
  }
}

bool Parser::read_verb(Query& query) {
  if (take("select")) {
    query.distinct = !take("all") && take("distinct");
    if (query.distinct && take("on")) query.others.push_back(primary());
    read_outputs(query);
  } else if (take("table")) {
    read_from(query);
  } else if (take("values")) {
    query.verb = Verb::values;
    for (bool more = true; more && sees({"("}); more = take(",")) query.others.push_back(parenthesized());
  } else if (sees({"update", "delete", "insert", "merge"})) {
    query.verb = sees({"update"})   ? Verb::update
                 : sees({"delete"}) ? Verb::erase
                 : sees({"insert"}) ? Verb::insert
                                    : Verb::merge;
    std::tie(query.deletes, query.inserts) = std::pair(query.verb == Verb::erase, query.verb == Verb::insert);
    at_ += sees({"from", "into"}, 1) ? 2 : 1;
    query.target = table();
    if (query.verb != Verb::insert || sees({"as"})) read_alias(*query.target);
    query.target->span = from(query.target->span.begin);
  } else {
    return false;
  }
  return true;
}

void Parser::read_outputs(Query& query) {
  for (bool more = !sees_clause(); more; more = take(",")) {
    Output output{expression()};
    if (output.value.empty()) return;
    if ((take("as") || !sees_clause()) && peek().is_name()) output.alias = next().value;
    query.outputs.push_back(std::move(output));
  }
}

bool Parser::read_clause(Query& query) {
  if (take("from")) {
    read_from(query);
  } else if (take("where")) {
    query.is_at_cursor = sees({"current"}) && sees({"of"}, 1);
    auto condition = expression();
    // The WHERE of an INSERT's ON CONFLICT picks no rows to read.
    query.verb == Verb::insert ? query.others.push_back(std::move(condition))
                               : void(query.where = std::move(condition));
  } else if (sees({"group", "having", "window"})) {
    query.groups |= !next().is("window");
    while (!at_close() && !sees_clause()) {
      if (auto item = sees({"by"}) ? Expression() : expression(); !item.empty()) {
        query.others.push_back(std::move(item));
      } else {
        next();
      }
    }
  } else {
    return false;
  }
  return true;
}

bool Parser::read_write_clause(Query& query) {
  if (take("returning")) {
    if (take("with")) primary();  // WITH (OLD AS name)
    const auto begin = peek().begin;
    read_outputs(query);
    query.returning = from(begin);
  } else if (take("set")) {
    read_assignments(query);
  } else if (query.verb != Verb::insert && take("using")) {
    read_from(query);
  } else if (query.verb == Verb::merge && take("on")) {
    query.where = expression();
  } else if (query.verb == Verb::insert && query.branches.empty() && query.others.empty() &&
             (sees_query() || (sees({"("}) && (sees_query(1) || sees({"("}, 1))))) {
    query.branches.push_back(this->query());
  } else if (query.verb == Verb::insert && query.branches.empty() && query.others.empty() && take("(")) {
    up_to_close();  // Its columns.
  } else if (sees({"on"}) && sees({"constraint"}, 1)) {
    at_ = std::min(tokens_.size(), at_ + 3);
  } else if (query.verb == Verb::merge && take("and")) {
    query.others.push_back(expression());
  } else if (query.verb != Verb::update && query.verb != Verb::erase && sees({"("})) {
    query.others.push_back(parenthesized());
  } else if (query.verb != Verb::update && query.verb != Verb::erase &&
             sees({"overriding", "system", "user",    "value",  "default", "values", "on",
                   "conflict",   "do",     "nothing", "update", "when",    "not",    "matched",
                   "by",         "source", "target",  "then",   "insert",  "delete"})) {
    query.deletes |= sees({"delete"});
    query.inserts |= sees({"insert"});
    query.reads_all_of_target |= next().is("source");
  } else {
    return false;
  }
  return true;
}

void Parser::read_assignments(Query& query) {
  for (bool more = true; more; more = take(",")) {
    const auto columns = peek().is_name() || sees({"("}) ? postfixed(primary()) : Expression();
    if (!take("=")) return;
    Assignment assignment{.value = expression()};
    columns.for_each([&](const Expression& part) {
      // In `address.city`, the first name is the column.
      if (part.form == Form::column) assignment.columns.push_back(part.qualifier.empty() ? part.name : part.qualifier);
    });
    if (columns.has(Form::subquery)) query.others.push_back(columns);  // In a subscript.
    query.assignments.push_back(std::move(assignment));
  }
}

// ORDER BY, LIMIT, OFFSET, FETCH and FOR UPDATE, which may stand in any order.
bool Parser::read_ending(Query& query) {
  if (sees({"order"})) {
    read_order(query);
  } else if (take("limit")) {
    if (!take("all")) query.limit = expression();
  } else if (take("offset")) {
    query.offset = expression();
    if (sees({"row", "rows"})) ++at_;
  } else if (take("fetch")) {
    next();
    query.limit = sees({"row", "rows"})
                      ? Expression{.span = {peek().begin, peek().begin}, .enclosed = {peek().begin, peek().begin}}
                      : expression();
    while (sees({"row", "rows", "only", "with", "ties"})) query.with_ties |= next().is("ties");
  } else if (sees({"for"}) && sees({"update", "share", "no", "key", "read"}, 1)) {
    read_locking(query);
  } else {
    return false;
  }
  return true;
}

void Parser::read_order(Query& query) {
  next();
  take("by");
  for (bool more = true; more; more = take(",")) {
    OrderKey key{expression()};
    if (key.value.empty()) return;
    const auto begin = peek().begin;
    if (take("using")) key.descending = symbol() == ">";
    while (sees({"asc", "desc", "nulls", "first", "last"})) key.descending |= next().is("desc");
    key.direction = from(begin);
    query.order.push_back(std::move(key));
  }
}

void Parser::read_locking(Query& query) {
  const auto begin = next().begin;
  RowLocking locking{.is_for_update = sees({"update"})};
  const bool locks = !sees({"read"});
  for (; !at_close() && !sees({"limit", "offset", "fetch", "for", "returning", "on", "(", ";"}); ++at_)
    locking.waits = !sees({"locked", "nowait"});
  locking.span = from(begin);
  if (locks) query.lockings.push_back(locking);
}

void Parser::read_from(Query& query) {
  const Level level(*this);
  const auto begin = peek().begin;
  std::size_t joins_open = 0;  // Those that wait for their ON.
  read_relation(query);
  while (!at_close()) {
    if (sees({"inner", "left", "right", "full", "outer"})) {
      ++at_;
    } else if (sees({"cross", "natural"})) {
      while (!at_close() && !next().is("join")) {
      }
      read_relation(query);
    } else if (sees({",", "join"})) {
      joins_open += next().is("join") ? 1 : 0;
      read_relation(query);
    } else if (joins_open > 0 && !query.from.empty() && sees({"on", "using"})) {
      --joins_open;
      auto condition = next().is("on") ? expression() : primary();
      query.from.back().expressions.push_back(std::move(condition));
      if (take("as")) next();
    } else {
      break;
    }
  }
  query.from_span = from(begin);
}

Relation Parser::table() {
  Relation relation{.span = {peek().begin}, .only = take("only")};
  const bool is_enclosed = relation.only && take("(");
  if (!peek().is_name() || sees_reserved_word()) return relation;
  const auto begin = peek().begin;
  for (++at_; sees({"."}) && peek(1).is_name();) at_ += 2;
  relation.name = relation.alias = tokens_[at_ - 1].value;
  relation.full_name = from(begin);
  relation.alias_span = from(tokens_[at_ - 1].begin);
  take(is_enclosed ? ")" : "*");
  return relation;
}

void Parser::read_alias(Relation& relation) {
  const bool is_keyword = sees_reserved_word() ||
                          sees({"join", "inner", "left", "right", "full", "cross", "natural", "set", "tablesample"});
  if ((!take("as") && is_keyword) || !peek().is_name()) return;
  relation.alias = peek().value;
  relation.alias_span = from(next().begin);
}

void Parser::read_relation(Query& query) {
  take("lateral");
  const auto begin = peek().begin;
  Relation relation;
  if (sees({"("}) && sees_query(1)) {
    ++at_;
    relation.query = std::make_shared<Query>(this->query());
    next();
  } else if (take("(")) {
    const auto before = query.from.size();
    read_from(query);
    // `((SELECT ...) UNION ...)` shows only now that it is a query, and no join.
    if (query.from.size() == before + 1 && query.from.back().query) {
      auto first = *query.from.back().query;
      query.from.pop_back();
      relation.query =
          std::make_shared<Query>(at_close() ? std::move(first) : this->query(std::move(first), begin + 1));
    }
    std::ranges::move(up_to_close(), std::back_inserter(query.others));
  } else {
    const auto start = at_;
    if (sees({"rows"}) && sees({"from"}, 1) && sees({"("}, 2)) at_ += 2;
    relation = table();
    relation.is_function = sees({"("});
    if (relation.is_function && !relation.name.empty()) at_ = start;
    if (relation.is_function) relation.expressions.push_back(primary());
  }
  if (sees({"with"}) && sees({"ordinality"}, 1)) at_ += 2;
  read_alias(relation);
  relation.renames_columns = take("(");
  if (relation.renames_columns) std::ranges::move(up_to_close(), std::back_inserter(query.others));
  while (take("tablesample") || sees({"repeatable"})) relation.expressions.push_back(primary());
  relation.span = from(begin);
  if (!relation.name.empty() || relation.query || relation.is_function) query.from.push_back(std::move(relation));
}

}  // namespace scanbound::sql
