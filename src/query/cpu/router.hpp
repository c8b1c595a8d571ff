#pragma once

#include "../state/partitions.hpp"

namespace sheaf::detail {

/// Holds one thread's rows, partition by partition, until those take them. Long texts are borrowed.
class router {
 public:
  router(const plan& of, const partitions& among)
      : plan_(of), among_(among), queues_(among.size()) {}

  /// `values` has one for each of the plan's carried steps.
  void add(std::span<const vec* const> values, int count, key_room& room);
  /// Other threads may deliver to other partitions meanwhile.
  void deliver(std::size_t part, table_room& room);

 private:
  struct parcel {
    std::vector<vec> values;
    std::vector<const vec*> pointers;
    int count = 0;
  };
  /// Parcels are kept for the next rows.
  struct alignas(cache_line) queue {
    std::vector<parcel> parcels;
    std::size_t filling = 0;
  };

  void append(queue& to, std::span<const vec* const> values, std::span<const row_number> rows);

  const plan& plan_;
  const partitions& among_;
  std::vector<queue> queues_;
};

}  // namespace sheaf::detail
