// Puts a chunk's inputs where the kernel can read them: threads load those on the host into pinned
// memory, which is copied while the launch before runs.
#pragma once

#include "../threads.hpp"
#include "chunks.hpp"
#include "text_numbers.hpp"

namespace sheaf::detail {

struct staged_chunk {
  chunk rows;
  jit::staging* memory = nullptr;
  /// The kernel's first words.
  std::vector<std::uint64_t> places{};
  input_form form{};
};

class stager {
 public:
  stager(const cpu& host, const device_plan& planned, workspace& on, budget& account);
  stager(const stager&) = delete;
  stager& operator=(const stager&) = delete;
  ~stager();

  /// The chunk before the last must be done with.
  staged_chunk stage(chunk rows);

  numbered_texts texts;

 private:
  class worker;
  struct region;

  void fill(const chunk& rows, std::byte* host, std::span<region> regions);
  void place_resident(const column_view& view, std::int64_t first, bool is_flag,
                      std::uint64_t* words);

  const cpu& host_;
  const device_plan& planned_;
  workspace& on_;
  per_thread<worker> workers_;
  int turn_ = 0;
};

}  // namespace sheaf::detail
