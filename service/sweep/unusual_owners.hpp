#pragma once

#include <set>

#include "sql/terms.hpp"
#include "sweep/census.hpp"

// Owners whom the planner treats unlike the others, and whom neither their size nor a sample would single out.

namespace scanbound::sweep {

/// That of a column or an expression, or the one under its domain. Empty if the server does not tell. Throws Error.
std::string type_of(const collect::Application& app, const TableOutline& table, const std::string& key);

/// What an application sends as the cursor of its first page. NULL for a type of which no such value is known.
sql::Value before_every_row(const std::string& type, sql::Test side);
/// The same, and sure to lie before the row that has `own`. No text is after all others in every script.
sql::Value before_its_own_row(const std::string& type, sql::Test side, const sql::Value& own);

/// One that no row is likely to have. It is drawn at random, since any fixed one may be an application's own, as the
/// year 2999 often is. NULL for a type of which no value is known.
sql::Value value_of_type(const std::string& type);

struct OwnersWithoutRows {
  sql::Values keys;
  bool are_real = false;  ///< They are in the table that the column refers to. Otherwise the one key is made up.
};

/// A few values that no row has in `key`, and that the statistics do not name, such as that of a tenant who has just
/// signed up. None for a type of which no value is known. Throws Error.
OwnersWithoutRows owners_without_rows(const collect::Application& app, const TableOutline& table,
                                      const std::string& key, const Spend& spend);

/// 0, 1, 2, 4, 7 and so on below `count`: the places of the common values that stand for the others.
std::vector<std::size_t> some_ranks(std::size_t count);

/// Those of a boolean or an enum; none for any other type. Throws Error.
sql::Values every_value_of(const collect::Application& app, const TableOutline& table, const std::string& key);

/// The key that has most of the dead entries in a stretch with no live row. No value unless owners are named by one
/// whole number, and one of them has most of those entries. Throws Error.
sql::Value vanished_owner(const collect::Application& app, const OwnerKeys& keys, const Suspect& gap,
                          const Spend& spend);

/// The planner estimates each of several keys by itself, and tells apart only the values that its statistics name. So
/// owners who agree in those get one plan. This gives the smallest owner of each such class that has a named value.
/// `named` has those values for each key.
std::vector<CountedOwner> one_of_each_class(const Census& census, const std::vector<std::set<sql::Values>>& named);

/// The combinations of values that are not `present`, less each one that is rarer than another of them in every key.
/// `named` has each key's values, the commonest first. A key with none is NULL in each. No value if they are too many
/// to try.
std::optional<std::vector<sql::Values>> commonest_absent(const std::set<sql::Values>& present,
                                                         const std::vector<std::vector<sql::Values>>& named);

}  // namespace scanbound::sweep
