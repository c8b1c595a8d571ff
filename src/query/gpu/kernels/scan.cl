// Filters, evaluates and accumulates a launch's rows. The query's own text gives `sheaf_load` and
// `sheaf_evaluate`. A row is added whole, or spills whole.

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

SHEAF_ENTRY void sheaf_scan(const struct sheaf_launch given, SHEAF_GLOBAL const sheaf_u8* base,
                            SHEAF_GLOBAL const sheaf_u64* far_words, SHEAF_GLOBAL sheaf_u64* table,
                            SHEAF_GLOBAL sheaf_u64* pairs, SHEAF_GLOBAL const sheaf_u32* resumed,
                            SHEAF_GLOBAL sheaf_u32* spill_record,
                            SHEAF_GLOBAL sheaf_u32* spill_flags SHEAF_LOCAL_PARAMETER(near)) {
  SHEAF_LOCAL_BEGIN(near);
  const sheaf_tables to =
      sheaf_begin_block(table, given.entries, near, given.local_entries, given.replicas);
  sheaf_barrier();

  const sheaf_u32 first = sheaf_group_id() * given.block_rows;
  const sheaf_u32 end = given.rows - first < given.block_rows ? given.rows : first + given.block_rows;
  const sheaf_u32 stride = sheaf_group_size();
  sheaf_u32 reasons = 0;
  // Without keys, a thread sums in registers.
  sheaf_entry own;
  own.key[0] = 0;
  SHEAF_EACH_LANE own.lanes[lane] = 0;

  sheaf_u32 row = first + sheaf_local_id();
  sheaf_row next = sheaf_load(&given, far_words, base, row < end ? row : first);
  for (; row < end; row += stride) {
    // The next row's loads are in flight while this one waits for its atomics.
    const sheaf_row loaded = next;
    next = sheaf_load(&given, far_words, base, row + stride < end ? row + stride : row);
    if (given.resumes != 0 && (resumed[row / 32] >> (row % 32) & 1) == 0) continue;

    sheaf_entry entry;
    sheaf_pair values[SHEAF_PAIRS + 1];
    int spill = sheaf_evaluate(&given, far_words, &loaded, row, entry.key, entry.lanes, values);
    if (spill == sheaf_dropped) continue;
    if (!SHEAF_DIRECT && spill == 0 && sheaf_has_mark(entry.key, SHEAF_KEY_WORDS))
      spill = sheaf_for_host;
    if (SHEAF_PAIRS > 0 && spill == 0)
      spill = sheaf_add_pairs(pairs, given.pair_entries, &entry, values);
    if (SHEAF_KEYLESS && spill == 0) {
      SHEAF_EACH_LANE sheaf_join(own.lanes, lane, entry.lanes[lane]);
    } else if (spill == 0 && !sheaf_add_entry(&to, &entry)) {
      spill = sheaf_groups_full;
    }
    if (spill != 0) sheaf_spill(spill_record, spill_flags, row);
    reasons |= spill;
  }
  if (SHEAF_KEYLESS) sheaf_add_entry(&to, &own);
  if (reasons != 0) sheaf_atomic_or32(spill_record + 1, reasons);

  sheaf_barrier();
  sheaf_end_block(&to);
}
