#include "enforce/table.hpp"

namespace scanbound {

const std::string& Table::selector() const { return data_->selector; }
const std::vector<std::string>& Table::columns() const { return data_->columns; }
std::size_t Table::size() const { return data_->shown.size(); }
bool Table::pages() const { return data_->pages; }
std::optional<bool> Table::more() const { return data_->more; }

std::optional<std::string_view> Table::at(std::size_t row, std::size_t column) const {
  if (column >= data_->columns.size()) throw std::out_of_range("the table has no such column");
  return data_->fetched.at(data_->shown.at(row), column);
}

}  // namespace scanbound
