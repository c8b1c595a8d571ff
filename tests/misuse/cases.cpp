// Each case must fail with exactly one error, which holds the text beside it.
#include <sheaf/sheaf.hpp>

#include <functional>
#include <string>
#include <vector>

struct counts {
  using value_type = int;
  void operator()(int /*index*/, int& acc) const { ++acc; }
};

struct adds {
  using value_type = double;
  static double identity() { return 0; }
  static void join(double& left, const double& right) { left += right; }
};

// NOLINTNEXTLINE(misc-use-internal-linkage): nothing calls it, so it would be reported as unused.
void misuse([[maybe_unused]] std::vector<double>& values) {
  [[maybe_unused]] const sheaf::cpu cpu;
  [[maybe_unused]] const sheaf::range all(10);
#if defined(volatile_join)  // a volatile join is never called
  struct functor : counts {
    void join(volatile int& left, const volatile int& right) const { left = left + right; }
  };
  [[maybe_unused]] int result = sheaf::parallel_reduce(cpu, all, functor{});
#elif defined(mutating_join)          // must be public, const or static
  struct functor : counts {
    void join(int& left, const int& right) { left += right; }
  };
  sheaf::parallel_reduce(cpu, all, functor{});
#elif defined(join_by_value)          // must take its left operand by reference
  struct functor : counts {
    int join(int left, int right) const { return left + right; }
  };
  sheaf::parallel_reduce(cpu, all, functor{});
#elif defined(reducer_join_by_value)  // must take its left operand by reference
  struct adding {
    using value_type = double;
    double join(double left, double right) const { return left + right; }
  };
  sheaf::reduce(cpu, values, adding{});
#elif defined(lambda_as_functor)      // needs a reducer and a body
  sheaf::parallel_reduce(cpu, all, [](int, double& acc) { acc += 1; });
#elif defined(narrowing_item)         // the items would narrow
  sheaf::parallel_reduce(cpu, all, sheaf::sum<int>{}, [](std::int64_t i) { return i; });
#elif defined(narrowing_span)         // the items would narrow
  sheaf::reduce(cpu, std::span{values}, sheaf::sum<float>{});
#elif defined(narrowing_combine)      // the combined item would narrow
  sheaf::parallel_reduce(cpu, all, sheaf::sum<int>{}, [](int, auto& acc) { acc += 0.5; });
#elif defined(integer_identity)       // the items would narrow
  sheaf::reduce(cpu, values, sheaf::make_reducer(0, [](int a, int b) { return a + b; }));
#elif defined(accumulator_by_value)   // by non-const reference
  sheaf::parallel_reduce(cpu, all, sheaf::sum<int>{}, [](int, int acc) { acc += 1; });
#elif defined(part_by_value)          // by non-const reference
  sheaf::parallel_reduce(cpu, all, sheaf::fuse(sheaf::sum<int>{}, sheaf::max<int>{}),
                         [](int, int&, int) {});
#elif defined(wrong_accumulator)      // take a reference to the reducer's value
  sheaf::parallel_reduce(cpu, all, sheaf::sum<double>{}, [](int, float& acc) { acc += 1; });
#elif defined(no_item)                // must return its item
  sheaf::parallel_reduce(cpu, all, sheaf::sum<int>{}, [](int) {});
#elif defined(wrong_rank)             // one index per dimension
  sheaf::parallel_for(cpu, sheaf::md_range(2, 2), [](int) {});
#elif defined(mutable_body)           // callable as const
  sheaf::parallel_for(cpu, all, [n = 0](int) mutable { ++n; });
#elif defined(bare_count)             // must be an index space
  sheaf::parallel_for(cpu, 10, [](int) {});
#elif defined(not_a_reducer)          // expected a reducer
  sheaf::reduce(cpu, values, 0.0);
#elif defined(bare_result)            // wrap the place for the result
  double result = 0;
  sheaf::reduce(cpu, values, sheaf::sum<double>{}, result);
#elif defined(wrong_destination)      // place of the reducer's result type
  float result = 0;
  sheaf::reduce(cpu, values, sheaf::sum<double>{}, sheaf::into(result));
#elif defined(wrong_scan_output)      // a scan's output must be writable
  sheaf::inclusive_scan(cpu, values, std::span<const double>(values), sheaf::sum<double>{});
#elif defined(scan_without_body)      // a scan takes
  sheaf::inclusive_scan(cpu, all, values, sheaf::sum<double>{});
#elif defined(returned_accumulator)   // combine into it and return nothing
  sheaf::parallel_reduce(cpu, all, sheaf::sum<int>{}, [](int i, int& acc) { return acc + i; });
#elif defined(count_of_integers)      // the items would narrow
  sheaf::parallel_reduce(cpu, all, sheaf::count{}, [](std::int64_t i) { return i & 2; });
#elif defined(int_into_narrow_max)    // the combined item would narrow
  sheaf::parallel_reduce(cpu, all, sheaf::max<std::uint8_t>{},
                         [](int i, auto& acc) { acc.combine(i); });
#elif defined(final_class_join)       // must be public, const or static
  struct functor final : counts {
    void join(int& left, const int& right) { left += right; }
  };
  sheaf::parallel_reduce(cpu, all, functor{});
#elif defined(final_by_value)         // take its value_type by reference
  struct functor : counts {
    int final(int total) const { return 2 * total; }
  };
  sheaf::parallel_reduce(cpu, all, functor{});
#elif defined(finish_in_place)        // must be const and return their result
  struct doubled : adds {
    void finish(double& total) const { total *= 2; }
  };
  sheaf::reduce(cpu, values, doubled{});
#elif defined(lift_without_index)     // must be const and return their result
  struct squares : adds {
    double lift(double item) const { return item * item; }
  };
  sheaf::reduce(cpu, values, squares{});
#elif defined(lift_of_values)         // an item_type other than the value_type
  struct squares : adds {
    double lift(double item, std::int64_t) const { return item * item; }
  };
  sheaf::reduce(cpu, values, squares{});
#elif defined(huge_value)             // may have 256 KiB
  sheaf::parallel_reduce(cpu, all, sheaf::array_of<200'000>(sheaf::sum<double>{}),
                         [](int, auto&) {});
#elif defined(float_range)            // must be integers
  sheaf::range(0, 1.5);
#elif defined(odd_lanes)              // power of two
  sheaf::with_lanes<12>(sheaf::sum<double>{});
#elif defined(sum_of_strings)         // make_reducer for other types
  sheaf::sum<std::string>{};
#elif defined(pointer_join)           // make the operation a SHEAF_FN lambda
  double (*const add)(double, double) = [](double a, double b) { return a + b; };
  sheaf::reduce(sheaf::sim{}, values, sheaf::fuse(sheaf::make_reducer(0.0, add)));
#elif defined(pointer_body)           // make the body a SHEAF_FN lambda
  sheaf::parallel_for(sheaf::sim{}, all, +[](int) {});
#elif defined(owning_on_device)       // must be trivially copyable
  sheaf::parallel_reduce(sheaf::sim{}, all, sheaf::make_reducer(std::string{}, std::plus<>{}),
                         [](int) { return std::string{}; });
#elif defined(long_double_on_device)  // a GPU has no long double
  sheaf::reduce(sheaf::sim{}, values, sheaf::sum<long double>{});
#elif defined(cuda_without_nvcc)      // only a file that nvcc compiles
  sheaf::reduce(sheaf::cuda{}, values, sheaf::sum<double>{});
#elif defined(index_for_item)         // the nd_item of an nd_range
  sheaf::parallel_for(cpu, sheaf::nd_range(8, 4), [](int) {});
#elif defined(large_in_group)         // within a group, a reducer needs
  sheaf::parallel_for(cpu, sheaf::nd_range(8, 4), [](sheaf::nd_item<1> item) {
    item.reduce(std::array<int, 9>{}, sheaf::array_of<9>(sheaf::sum<int>{}));
  });
#elif defined(scan_of_groups)         // a scan takes
  sheaf::inclusive_scan(cpu, sheaf::nd_range(8, 4), values, sheaf::sum<double>{},
                        [](sheaf::nd_item<1>) { return 1.0; });
#elif defined(scatter_in_order)       // can't depend on order
  sheaf::scatter_reduce(cpu, all, values, sheaf::product<double>{}, [](int, auto&) {});
#endif
}
