// Merges tables into one that has room for all. Block k loads the entries from `starts[k]` to
// `starts[k + 1]` into its local table, and then merges that, as a scan does. The source is laid
// out as a hashed table is, so this also moves a full table into a larger one.

SHEAF_ENTRY void sheaf_merge(const struct sheaf_launch given, SHEAF_GLOBAL const sheaf_u64* source,
                             SHEAF_GLOBAL const sheaf_u64* starts,
                             SHEAF_GLOBAL sheaf_u64* table SHEAF_LOCAL_PARAMETER(near)) {
  SHEAF_LOCAL_BEGIN(near);
  const sheaf_tables to =
      sheaf_begin_block(table, given.entries, near, given.local_entries, given.replicas);
  sheaf_barrier();

  const int width = SHEAF_KEY_WORDS + SHEAF_LANES;
  source += sheaf_header_words;
  SHEAF_GLOBAL const sheaf_u64* carries = source + (starts[sheaf_groups()] * width);
  const sheaf_u64 end = starts[sheaf_group_id() + 1];
  for (sheaf_u64 at = starts[sheaf_group_id()] + sheaf_local_id(); at < end;
       at += sheaf_group_size()) {
    sheaf_entry entry;
    for (int k = 0; k < SHEAF_KEY_WORDS; ++k)
      entry.key[k] = source[(at * width) + k] ^ sheaf_key_mark();
    SHEAF_EACH_LANE entry.lanes[lane] = source[(at * width) + SHEAF_KEY_WORDS + lane];
    if (entry.lanes[0] == 0) continue;
    sheaf_add_entry(&to, &entry);
    for (int lane = 1; lane < SHEAF_SUMS && given.resumes != 0; ++lane) {
      const sheaf_i64 carry = carries[(at * SHEAF_SUMS) + lane];
      if (carry != 0) sheaf_carry(&to, sheaf_find_far(&to, entry.key, false), lane, carry);
    }
  }

  sheaf_barrier();
  sheaf_end_block(&to);
}
