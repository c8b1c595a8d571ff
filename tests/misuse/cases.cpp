// Each case must fail with exactly one error, which holds the text beside it.
#include <sheaf/sheaf.hpp>

#include <string>
#include <vector>

struct counts {
  using value_type = int;
  void operator()(int /*index*/, int& acc) const { ++acc; }
};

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
#elif defined(float_range)            // must be integers
  sheaf::range(0, 1.5);
#elif defined(odd_lanes)              // power of two
  sheaf::with_lanes<12>(sheaf::sum<double>{});
#elif defined(sum_of_strings)         // make_reducer for other types
  sheaf::sum<std::string>{};
#endif
}
