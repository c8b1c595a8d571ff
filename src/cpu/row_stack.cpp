#include <sheaf/cpu/fold/row_stack.hpp>

namespace sheaf::detail {

template class row_stack<sum<float>, commutative_lanes>;
template class row_stack<sum<double>, commutative_lanes>;

}  // namespace sheaf::detail
