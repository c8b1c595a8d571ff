// What the host and the kernels agree on. The host reads this file as C++.

enum {  // NOLINT(performance-enum-size)
  /// Why a row spills. A later layout or a larger table may hold it, but for the last reason.
  sheaf_outside = 1,
  sheaf_too_broad = 2,
  sheaf_groups_full = 4,
  sheaf_pairs_full = 8,
  sheaf_for_host = 16,
  /// The filter drops the row.
  sheaf_dropped = 32,

  /// A limb is at most 2^44 in magnitude and a block takes at most 2^18 rows, so no 64-bit lane in
  /// local memory overflows.
  sheaf_limb_bits = 44,
  sheaf_most_block_rows = 1 << 18,

  /// A table starts with the count of its entries that are in use, and whether any lane has
  /// carried.
  sheaf_header_words = 8,
  /// The record of spills has their count and their reasons, and then lists the first rows.
  sheaf_listed_spills = 1022,
  /// So many of a query's words go with the launch, where NVIDIA's chips read them for free.
  /// OpenCL promises only 1,024 bytes for all arguments.
  sheaf_near_words = 104
};

/// Key words are stored mixed with this, so that 0 marks a free place. A key that has it spills.
SHEAF_OP sheaf_u64 sheaf_key_mark() { return 0xB7E151628AED2A6BUL; }

struct sheaf_launch {
  sheaf_u64 entries;
  sheaf_u64 pair_entries;
  sheaf_u32 rows;
  sheaf_u32 block_rows;
  sheaf_u32 local_entries;
  /// A power of two. If it is the group size, each thread has its lanes to itself.
  sheaf_u32 replicas;
  /// A scan takes only the rows that spilled before. A merge takes its source's carries too.
  sheaf_u64 resumes;
  sheaf_u64 words[sheaf_near_words];  // NOLINT(modernize-avoid-c-arrays)
};
