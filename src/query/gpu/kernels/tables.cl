// Tables of groups. An entry is a key of SHEAF_KEY_WORDS and SHEAF_LANES lanes. The first
// SHEAF_SUMS of those add, and count the rows first. The others keep the greatest.
//
// With SHEAF_DIRECT, a key is its place in the global table. A block's table in local memory is
// absent (without SHEAF_SHARED), hashed (SHEAF_CACHED) or direct, and then it may have only the
// first places (SHEAF_PARTIAL).

#define SHEAF_STORED_WORDS (SHEAF_DIRECT ? 0 : SHEAF_KEY_WORDS)
#define SHEAF_WIDTH (SHEAF_STORED_WORDS + SHEAF_LANES)
#define SHEAF_NOWHERE (~(sheaf_u64)0)
#if SHEAF_LANES <= 64
#define SHEAF_EACH_LANE _Pragma("unroll") for (int lane = 0; lane < SHEAF_LANES; ++lane)
#else
#define SHEAF_EACH_LANE for (int lane = 0; lane < SHEAF_LANES; ++lane)
#endif

typedef struct {
  sheaf_u64 key[SHEAF_KEY_WORDS];
  sheaf_i64 lanes[SHEAF_LANES];
} sheaf_entry;

typedef struct {
  SHEAF_GLOBAL sheaf_u64* table;
  sheaf_u64 entries;
  /// Keys word by word, and then lane by lane each entry's replicas, so that neighbouring threads
  /// use different banks.
  SHEAF_LOCAL sheaf_u64* near;
  sheaf_u32 near_entries;
  sheaf_u32 replicas;
  sheaf_u32 replica;
  bool alone;
} sheaf_tables;

SHEAF_OP sheaf_u32 sheaf_hash(const sheaf_u64* key, int words) {
  sheaf_u64 sum = 0;
  for (int k = 0; k < words; ++k) {
    sum = (sum + key[k]) * 0x9E3779B97F4A7C15UL;
    sum ^= sum >> 32;
  }
  return (sum * 0xD6E8FEB86659FD93UL) >> 32;
}

SHEAF_OP bool sheaf_has_mark(const sheaf_u64* key, int words) {
  bool any = false;
  for (int k = 0; k < words; ++k) any |= key[k] == sheaf_key_mark();
  return any;
}

/// Finds or adds a key. Words are claimed one at a time, and a thread goes on only past a word that
/// matches its own. So whoever sets the last has matched all, and nobody waits for anybody.
///
/// With `may_refuse` it gives up on a crowded table. A key that is there is always found.
SHEAF_OP sheaf_u64 sheaf_find(SHEAF_GLOBAL sheaf_u64* table, sheaf_u64 entries, int width,
                              const sheaf_u64* key, int words, bool may_refuse) {
  sheaf_u64 place = sheaf_hash(key, words) & (entries - 1);
  for (int probes = 0; !may_refuse || probes < 256; ++probes) {
    SHEAF_GLOBAL sheaf_u64* held = table + sheaf_header_words + (place * width);
    bool same = true;
    for (int k = 0; k < words; ++k) {
      if (!same) continue;
      const sheaf_u64 wanted = key[k] ^ sheaf_key_mark();
      sheaf_u64 seen = sheaf_atomic_load64(held + k);
      if (seen == 0) {
        if (k == 0 && may_refuse && sheaf_atomic_load64(table) >= entries - (entries / 4))
          return SHEAF_NOWHERE;
        seen = sheaf_atomic_cas64(held + k, (sheaf_u64)0, wanted);
        if (k == 0 && seen == 0) sheaf_atomic_add64(table, (sheaf_u64)1);
      }
      same = seen == 0 || seen == wanted;
    }
    if (same) return place;
    place = (place + 1) & (entries - 1);
  }
  return SHEAF_NOWHERE;
}

SHEAF_OP sheaf_u64 sheaf_find_far(const sheaf_tables* to, const sheaf_u64* key, bool may_refuse) {
  if (SHEAF_DIRECT) return key[0];
  return sheaf_find(to->table, to->entries, SHEAF_WIDTH, key, SHEAF_KEY_WORDS, may_refuse);
}

/// A sum in the global table has 128 bits. The upper words lie apart, since few are ever touched.
SHEAF_OP void sheaf_carry(const sheaf_tables* to, sheaf_u64 place, int lane, sheaf_i64 carry) {
  SHEAF_GLOBAL sheaf_u64* carries = to->table + sheaf_header_words + (to->entries * SHEAF_WIDTH);
  sheaf_atomic_add64(carries + (place * SHEAF_SUMS) + lane, (sheaf_u64)carry);
  sheaf_atomic_max64(to->table + 1, (sheaf_u64)1);
}

SHEAF_OP void sheaf_add_far(const sheaf_tables* to, sheaf_u64 place, const sheaf_i64* lanes) {
  SHEAF_GLOBAL sheaf_u64* cells =
      to->table + sheaf_header_words + (place * SHEAF_WIDTH) + SHEAF_STORED_WORDS;
  SHEAF_EACH_LANE {
    const sheaf_u64 value = lanes[lane];
    if (value == 0) continue;
    if (lane >= SHEAF_SUMS) {
      sheaf_atomic_raise64(cells + lane, value);
      continue;
    }
    const sheaf_u64 old = sheaf_atomic_add64(cells + lane, value);
    const sheaf_u64 sum = old + value;
    if (lane > 0 && ((old ^ sum) & (value ^ sum)) >> 63 != 0)
      sheaf_carry(to, place, lane, lanes[lane] < 0 ? -1 : 1);
  }
}

/// Looks at a few places only, since the global table takes whatever this one misses. Returns
/// `near_entries` for that, or one more if there is room for the key and `adds` is false.
SHEAF_OP sheaf_u32 sheaf_find_near(const sheaf_tables* to, const sheaf_u64* key, bool adds) {
  // The hash's upper bits, since the global table uses the lower ones.
  sheaf_u32 place = ((sheaf_u64)sheaf_hash(key, SHEAF_KEY_WORDS) * to->near_entries) >> 32;
  for (int probes = 0; probes < 4; ++probes) {
    bool same = true;
    for (int k = 0; k < SHEAF_KEY_WORDS; ++k) {
      if (!same) continue;
      SHEAF_LOCAL sheaf_u64* held = to->near + (k * to->near_entries) + place;
      const sheaf_u64 wanted = key[k] ^ sheaf_key_mark();
      sheaf_u64 seen = sheaf_group_size() == 1 ? *held : sheaf_atomic_load64(held);
      if (seen == 0) {
        if (!adds) return to->near_entries + 1;
        seen = sheaf_atomic_cas64(held, (sheaf_u64)0, wanted);
      }
      same = seen == 0 || seen == wanted;
    }
    if (same) return place;
    place = place + 1 < to->near_entries ? place + 1 : 0;
  }
  return to->near_entries;
}

SHEAF_OP SHEAF_LOCAL sheaf_u64* sheaf_near_lane(const sheaf_tables* to, int lane) {
  return to->near + (SHEAF_CACHED * SHEAF_KEY_WORDS * to->near_entries) +
         (lane * to->near_entries * to->replicas);
}

/// NVIDIA's chips add 64 bits in local memory only by a loop of compare-and-swap. So a sum that
/// threads share is two halves, of which the upper takes the lower's carry, and is often skipped.
SHEAF_OP void sheaf_add_near(const sheaf_tables* to, sheaf_u32 place, const sheaf_i64* lanes) {
  const sheaf_u32 slot = (place * to->replicas) + to->replica;
  if (to->alone) {
    SHEAF_EACH_LANE {
      SHEAF_LOCAL sheaf_u64* cell = sheaf_near_lane(to, lane) + slot;
      const sheaf_u64 value = lanes[lane];
      *cell = lane < SHEAF_SUMS ? *cell + value : (*cell > value ? *cell : value);
    }
    return;
  }
  SHEAF_EACH_LANE {
    const sheaf_u64 value = lanes[lane];
    if (lane >= SHEAF_SUMS) {
      if (value != 0) sheaf_atomic_raise64(sheaf_near_lane(to, lane) + slot, value);
      continue;
    }
    SHEAF_LOCAL sheaf_u32* lower = (SHEAF_LOCAL sheaf_u32*)sheaf_near_lane(to, lane) + slot;
    const sheaf_u32 low = (sheaf_u32)value;
    sheaf_u32 high = value >> 32;
    if (low != 0) {
      const sheaf_u32 old = sheaf_atomic_add32(lower, low);
      high += (lane > 0 || SHEAF_MERGES) && old + low < low;
    }
    if (high != 0) sheaf_atomic_add32(lower + (to->near_entries * to->replicas), high);
  }
}

/// Returns false, and adds nothing, if the global table refuses the key.
SHEAF_OP bool sheaf_add_entry(const sheaf_tables* to, const sheaf_entry* entry) {
  sheaf_u32 near = SHEAF_CACHED ? sheaf_find_near(to, entry->key, false) : entry->key[0];
  if (!SHEAF_SHARED || ((SHEAF_CACHED || SHEAF_PARTIAL) && near >= to->near_entries)) {
    // A key enters the global table first, so that the block's merge always finds its place.
    const sheaf_u64 far = sheaf_find_far(to, entry->key, !SHEAF_MERGES);
    if (!SHEAF_DIRECT && far == SHEAF_NOWHERE) return false;
    if (SHEAF_CACHED && near > to->near_entries) near = sheaf_find_near(to, entry->key, true);
    if (!SHEAF_SHARED || near >= to->near_entries) {
      sheaf_add_far(to, far, entry->lanes);
      return true;
    }
  }
  sheaf_add_near(to, near, entry->lanes);
  return true;
}

/// A barrier must follow.
SHEAF_OP sheaf_tables sheaf_begin_block(SHEAF_GLOBAL sheaf_u64* table, sheaf_u64 entries,
                                        SHEAF_LOCAL sheaf_u64* near, sheaf_u32 near_entries,
                                        sheaf_u32 replicas) {
  const sheaf_tables to = {table,
                           entries,
                           near,
                           near_entries,
                           replicas,
                           (sheaf_u32)sheaf_local_id() & (replicas - 1),
                           replicas == sheaf_group_size()};
  const sheaf_u32 words = SHEAF_SHARED ? sheaf_near_lane(&to, SHEAF_LANES) - near : 0;
  for (sheaf_u32 k = sheaf_local_id(); k < words; k += sheaf_group_size()) near[k] = 0;
  return to;
}

SHEAF_OP void sheaf_join(sheaf_i64* lanes, int lane, sheaf_u64 value) {
  const sheaf_u64 held = lanes[lane];
  lanes[lane] = lane < SHEAF_SUMS ? held + value : (held > value ? held : value);
}

/// After a barrier, merges the block's table into the global one.
SHEAF_OP void sheaf_end_block(const sheaf_tables* to) {
  if (!SHEAF_SHARED) return;
  const sheaf_u32 slots = to->near_entries * to->replicas;
  const sheaf_u32 run = to->replicas < 32 ? to->replicas : 32;
  for (sheaf_u32 first = sheaf_local_id() * run; first < slots; first += sheaf_group_size() * run) {
    sheaf_entry entry;
    SHEAF_EACH_LANE entry.lanes[lane] = 0;
    for (sheaf_u32 k = 0; k < run; ++k) {
      // Each thread starts at another bank.
      const sheaf_u32 slot = first + ((k + sheaf_local_id()) & (run - 1));
      SHEAF_EACH_LANE {
        SHEAF_LOCAL const sheaf_u64* cells = sheaf_near_lane(to, lane);
        SHEAF_LOCAL const sheaf_u32* halves = (SHEAF_LOCAL const sheaf_u32*)cells;
        sheaf_join(entry.lanes, lane,
                   to->alone || lane >= SHEAF_SUMS
                       ? cells[slot]
                       : halves[slot] | ((sheaf_u64)halves[slots + slot] << 32));
      }
    }
    if (entry.lanes[0] == 0) continue;
    const sheaf_u32 place = first / to->replicas;
    for (int k = 0; k < SHEAF_KEY_WORDS; ++k)
      entry.key[k] = SHEAF_CACHED ? to->near[(k * to->near_entries) + place] ^ sheaf_key_mark() : place;
    sheaf_add_far(to, sheaf_find_far(to, entry.key, false), entry.lanes);
  }
}
