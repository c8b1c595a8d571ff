// Filters, evaluates and accumulates a launch's rows. The query's own text gives `sheaf_load` and
// `sheaf_evaluate`. A row is added whole, or spills whole.

#define SHEAF_EACH_AHEAD _Pragma("unroll") for (int k = 0; k < SHEAF_AHEAD; ++k)

/// Cells that keep distinct values have them in a set of their own, with the group's key and the
/// cell's number. To add one again does no harm, so a row may still spill after this.
SHEAF_OP int sheaf_add_pairs(SHEAF_GLOBAL sheaf_u64* pairs, sheaf_u64 entries,
                             const sheaf_entry* entry, const sheaf_pair* values) {
  sheaf_u64 key[SHEAF_KEY_WORDS + 3];
  for (int k = 0; k < SHEAF_KEY_WORDS; ++k) key[k] = entry->key[k];
  for (int k = 0; k < SHEAF_PAIRS; ++k) {
    if (!values[k].valid) continue;
    key[SHEAF_KEY_WORDS] = k;
    key[SHEAF_KEY_WORDS + 1] = values[k].value.low;
    key[SHEAF_KEY_WORDS + 2] = values[k].value.high;
    if (sheaf_has_mark(key, SHEAF_KEY_WORDS + 3)) return sheaf_for_host;
    if (sheaf_find(pairs, entries, SHEAF_KEY_WORDS + 3, key, SHEAF_KEY_WORDS + 3, true) ==
        SHEAF_NOWHERE) {
      return sheaf_pairs_full;
    }
  }
  return 0;
}

SHEAF_OP void sheaf_spill(SHEAF_GLOBAL sheaf_u32* record, SHEAF_GLOBAL sheaf_u32* flags,
                          sheaf_u32 row) {
  const sheaf_u32 earlier = sheaf_atomic_add32(record, 1U);
  if (earlier < sheaf_listed_spills) record[2 + earlier] = row;
  sheaf_atomic_or32(flags + (row / 32), 1U << (row % 32));
}

/// Returns why the row spills, or 0. Without keys, a thread sums in `own`, in registers.
SHEAF_OP int sheaf_add_row(SHEAF_WORDS, const sheaf_row* loaded, sheaf_u32 row,
                           const sheaf_tables* to, SHEAF_GLOBAL sheaf_u64* pairs, sheaf_entry* own) {
  sheaf_entry entry;
  sheaf_pair values[SHEAF_PAIRS + 1];
  int spill = sheaf_evaluate(given, far_words, loaded, row, entry.key, entry.lanes, values);
  if (spill != 0) return spill == sheaf_dropped ? 0 : spill;
  if (!SHEAF_DIRECT && sheaf_has_mark(entry.key, SHEAF_KEY_WORDS)) return sheaf_for_host;
  if (SHEAF_PAIRS > 0) spill = sheaf_add_pairs(pairs, given->pair_entries, &entry, values);
  if (spill != 0) return spill;
  if (!SHEAF_KEYLESS) return sheaf_add_entry(to, &entry) ? 0 : sheaf_groups_full;
  SHEAF_EACH_LANE sheaf_join(own->lanes, lane, entry.lanes[lane]);
  return 0;
}

SHEAF_ENTRY void sheaf_scan(const struct sheaf_launch given, SHEAF_GLOBAL const sheaf_u8* base,
                            SHEAF_GLOBAL const sheaf_u64* far_words, SHEAF_GLOBAL sheaf_u64* table,
                            SHEAF_GLOBAL sheaf_u64* pairs, SHEAF_GLOBAL const sheaf_u32* resumed,
                            SHEAF_GLOBAL sheaf_u32* spill_record,
                            SHEAF_GLOBAL sheaf_u32* spill_flags SHEAF_LOCAL_PARAMETER(near)) {
  SHEAF_LOCAL_BEGIN(near);
  const sheaf_tables to =
      sheaf_begin_block(table, given.entries, near, given.local_entries, given.replicas);
  const sheaf_u32 first = sheaf_group_id() * given.block_rows;
  const sheaf_u32 end = given.rows - first < given.block_rows ? given.rows : first + given.block_rows;
  const sheaf_u32 stride = sheaf_group_size();
  // Blocks start at whole words of flags.
  for (sheaf_u32 k = (first / 32) + sheaf_local_id(); k < (end + 31) / 32; k += stride)
    spill_flags[k] = 0;
  sheaf_barrier();

  sheaf_u32 reasons = 0;
  sheaf_entry own;
  own.key[0] = 0;
  SHEAF_EACH_LANE own.lanes[lane] = 0;
  sheaf_u32 row = first + sheaf_local_id();
  sheaf_row next[SHEAF_AHEAD];
  SHEAF_EACH_AHEAD next[k] = sheaf_load(&given, far_words, base, min(row + (k * stride), end - 1));
  while (row < end) {
    // The next rows' loads are in flight while these wait for their atomics.
    sheaf_row loaded[SHEAF_AHEAD];
    SHEAF_EACH_AHEAD {
      loaded[k] = next[k];
      next[k] = sheaf_load(&given, far_words, base, min(row + ((SHEAF_AHEAD + k) * stride), end - 1));
    }
    _Pragma("unroll") for (int k = 0; k < SHEAF_AHEAD; ++k, row += stride) {
      if (row >= end || (given.resumes != 0 && (resumed[row / 32] >> (row % 32) & 1) == 0)) continue;
      const int spill = sheaf_add_row(&given, far_words, loaded + k, row, &to, pairs, &own);
      if (spill != 0) sheaf_spill(spill_record, spill_flags, row);
      reasons |= spill;
    }
  }
  if (SHEAF_KEYLESS) sheaf_add_entry(&to, &own);
  if (reasons != 0) sheaf_atomic_or32(spill_record + 1, reasons);

  sheaf_barrier();
  sheaf_end_block(&to);
}
