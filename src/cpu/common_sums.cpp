// What nearly every program would else compile for itself.
#include <sheaf/cpu/reduce.hpp>

namespace sheaf::detail {

template class row_stack<sum<float>, commutative_lanes>;
template class row_stack<sum<double>, commutative_lanes>;

template void feed(fold_for<sum<float>>&, const stored_items<float>&, int, reading);
template void feed(fold_for<sum<double>>&, const stored_items<double>&, int, reading);

}  // namespace sheaf::detail
