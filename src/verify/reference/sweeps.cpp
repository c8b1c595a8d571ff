#include "sweeps.hpp"

#include <sleef.h>

#include <map>

namespace sheaf::verify {
namespace {

// Two lanes are what x86-64 and AArch64 share. SLEEF picks the instructions at run time.
using pair = double __attribute__((vector_size(16)));

template <auto Function>
void sweep(std::span<const float> inputs, std::span<double> results) {
  for (std::size_t i = 0; i < inputs.size(); i += 2) {
    const std::size_t next = std::min(i + 1, inputs.size() - 1);
    const pair both = Function(pair{inputs[i], inputs[next]});
    results[i] = both[0];
    results[next] = both[1];
  }
}

}  // namespace

decltype(formula::sweep) vector_sweep(std::string_view function) {
  static const std::map<std::string_view, decltype(formula::sweep)> sweeps = {
      {"acos", sweep<Sleef_acosd2_u10>},   {"acosh", sweep<Sleef_acoshd2_u10>},
      {"asin", sweep<Sleef_asind2_u10>},   {"asinh", sweep<Sleef_asinhd2_u10>},
      {"atan", sweep<Sleef_atand2_u10>},   {"atanh", sweep<Sleef_atanhd2_u10>},
      {"cbrt", sweep<Sleef_cbrtd2_u10>},   {"cos", sweep<Sleef_cosd2_u10>},
      {"cosh", sweep<Sleef_coshd2_u10>},   {"exp", sweep<Sleef_expd2_u10>},
      {"exp10", sweep<Sleef_exp10d2_u10>}, {"exp2", sweep<Sleef_exp2d2_u10>},
      {"log", sweep<Sleef_logd2_u10>},     {"log10", sweep<Sleef_log10d2_u10>},
      {"log1p", sweep<Sleef_log1pd2_u10>}, {"log2", sweep<Sleef_log2d2_u10>},
      {"sin", sweep<Sleef_sind2_u10>},     {"sinh", sweep<Sleef_sinhd2_u10>},
      {"tan", sweep<Sleef_tand2_u10>}};
  const auto found = sweeps.find(function);
  return found != sweeps.end() ? found->second : nullptr;
}

}  // namespace sheaf::verify
