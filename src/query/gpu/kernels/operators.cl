// A row's operators. One that can't give the CPU's answer adds a reason to `spill`, and the host
// then computes that row, or its error.
//
// Whole numbers have two words. Unless SHEAF_BROAD is 1, the high one is always the low one's sign,
// and the compiler drops it.

typedef struct {
  sheaf_i64 low;
  sheaf_i64 high;
} sheaf_whole;

SHEAF_OP sheaf_whole sheaf_words(sheaf_u64 low, sheaf_u64 high) {
  const sheaf_whole made = {(sheaf_i64)low, (sheaf_i64)high};
  return made;
}
SHEAF_OP sheaf_whole sheaf_narrow(sheaf_i64 x) { return sheaf_words(x, x >> 63); }
SHEAF_OP bool sheaf_is_narrow(sheaf_whole x) { return x.high == x.low >> 63; }

SHEAF_OP sheaf_whole sheaf_fit(sheaf_whole x, int* spill) {
  if (SHEAF_BROAD) return x;
  *spill |= sheaf_is_narrow(x) ? 0 : sheaf_too_broad;
  return sheaf_narrow(x.low);
}

/// For the operators that take only 64 bits.
SHEAF_OP sheaf_i64 sheaf_low(sheaf_whole x, int reason, int* spill) {
  *spill |= sheaf_is_narrow(x) ? 0 : reason;
  return x.low;
}

SHEAF_OP bool sheaf_equal(sheaf_whole a, sheaf_whole b) {
  return (a.low == b.low) & (!SHEAF_BROAD | (a.high == b.high));
}
SHEAF_OP bool sheaf_less(sheaf_whole a, sheaf_whole b) {
  if (!SHEAF_BROAD) return a.low < b.low;
  return a.high != b.high ? a.high < b.high : (sheaf_u64)a.low < (sheaf_u64)b.low;
}
SHEAF_OP sheaf_whole sheaf_choose(bool first, sheaf_whole a, sheaf_whole b) {
  return SHEAF_BROAD ? sheaf_words(first ? a.low : b.low, first ? a.high : b.high)
                     : sheaf_narrow(first ? a.low : b.low);
}

SHEAF_OP sheaf_whole sheaf_within(sheaf_whole x, sheaf_whole least, sheaf_whole most, int* spill) {
  *spill |= sheaf_less(x, least) || sheaf_less(most, x) ? sheaf_for_host : 0;
  return x;
}

/// `a + b + one`, for a `one` of 0 or 1.
SHEAF_OP sheaf_whole sheaf_sum(sheaf_whole a, sheaf_whole b, int one, int* spill) {
  const sheaf_u64 low = (sheaf_u64)a.low + (sheaf_u64)b.low + one;
  if (!SHEAF_BROAD) {
    *spill |= ((a.low ^ low) & (b.low ^ low)) >> 63 != 0 ? sheaf_too_broad : 0;
    return sheaf_narrow(low);
  }
  const sheaf_u64 carry = ((a.low & b.low) | ((a.low | b.low) & ~low)) >> 63;
  const sheaf_u64 high = (sheaf_u64)a.high + (sheaf_u64)b.high + carry;
  *spill |= ((a.high ^ high) & (b.high ^ high)) >> 63 != 0 ? sheaf_for_host : 0;
  return sheaf_words(low, high);
}
SHEAF_OP sheaf_whole sheaf_add(sheaf_whole a, sheaf_whole b, int* spill) {
  return sheaf_sum(a, b, 0, spill);
}
SHEAF_OP sheaf_whole sheaf_subtract(sheaf_whole a, sheaf_whole b, int* spill) {
  return sheaf_sum(a, sheaf_words(~b.low, ~b.high), 1, spill);
}

/// All 128 bits, whatever SHEAF_BROAD is.
SHEAF_OP sheaf_whole sheaf_product(sheaf_whole a, sheaf_whole b, int* spill) {
  const sheaf_u64 low = (sheaf_u64)a.low * (sheaf_u64)b.low;
  const sheaf_i64 high = sheaf_multiply_high(a.low, b.low);
  if (!SHEAF_BROAD) return sheaf_words(low, high);
  // With signed low words, the high ones are these, and at most one may differ from 0.
  const sheaf_i64 a_above = (sheaf_u64)a.high - (a.low >> 63);
  const sheaf_i64 b_above = (sheaf_u64)b.high - (b.low >> 63);
  const sheaf_i64 above = a_above | b_above;
  const sheaf_i64 factor = a_above != 0 ? b.low : a.low;
  const sheaf_i64 cross = (sheaf_u64)above * (sheaf_u64)factor;
  const sheaf_i64 sum = (sheaf_u64)high + (sheaf_u64)cross;
  const bool wraps = ((a_above & ~a.high) | (b_above & ~b.high) | ((high ^ sum) & (cross ^ sum))) < 0;
  if (wraps || (a_above != 0 && b_above != 0) || sheaf_multiply_high(above, factor) != cross >> 63)
    *spill |= sheaf_for_host;
  return sheaf_words(low, sum);
}
SHEAF_OP sheaf_whole sheaf_multiply(sheaf_whole a, sheaf_whole b, int* spill) {
  return sheaf_fit(sheaf_product(a, b, spill), spill);
}

/// Rounds down if `floors`, and else towards 0. A divisor of 0 gives any result.
SHEAF_OP void sheaf_divide(sheaf_whole a, sheaf_whole b, bool floors, sheaf_i64* quotient,
                           sheaf_i64* rest, int* spill) {
  const sheaf_i64 x = sheaf_low(a, sheaf_for_host, spill);
  const sheaf_i64 y = sheaf_low(b, sheaf_for_host, spill);
  const bool wraps = (sheaf_u64)x == (sheaf_u64)1 << 63 && y == -1;
  *spill |= wraps ? sheaf_for_host : 0;
  const sheaf_i64 divisor = y == 0 || wraps ? 1 : y;
  const sheaf_i64 left = x % divisor;
  const bool below = floors && left != 0 && (left ^ divisor) < 0;
  *quotient = (x / divisor) - below;
  *rest = left + (below ? divisor : 0);
}
SHEAF_OP sheaf_whole sheaf_quotient(sheaf_whole a, sheaf_whole b, bool floors, int* spill) {
  sheaf_i64 quotient, rest;
  sheaf_divide(a, b, floors, &quotient, &rest, spill);
  return sheaf_narrow(quotient);
}
SHEAF_OP sheaf_whole sheaf_modulo(sheaf_whole a, sheaf_whole b, int* spill) {
  sheaf_i64 quotient, rest;
  sheaf_divide(a, b, true, &quotient, &rest, spill);
  return sheaf_narrow(rest);
}

SHEAF_OP sheaf_whole sheaf_date_part(sheaf_whole days, bool of_year) {
  sheaf_i64 year;
  sheaf_u32 month, day;
  sheaf_civil_date(days.low, &year, &month, &day);
  return sheaf_narrow(of_year ? year : month);
}

SHEAF_OP double sheaf_rounded(sheaf_whole x, int* spill) {
  if (SHEAF_BROAD && x.high == 0) return (double)(sheaf_u64)x.low;
  return (double)sheaf_low(x, sheaf_for_host, spill);
}
SHEAF_OP double sheaf_exact_double(sheaf_whole x, int* spill) {
  const sheaf_u64 most = (sheaf_u64)1 << 53;
  *spill |= x.low + most <= 2 * most ? 0 : sheaf_for_host;
  return (double)sheaf_low(x, sheaf_for_host, spill);
}
/// One division of exact doubles rounds once. `unit` is 0 if it isn't one.
SHEAF_OP double sheaf_scaled_down(sheaf_whole x, double unit, int* spill) {
  *spill |= unit != 0 ? 0 : sheaf_for_host;
  return sheaf_exact_double(x, spill) / unit;
}
SHEAF_OP sheaf_whole sheaf_truncated(double x, int* spill) {
  const bool fits = fabs(x) < 9223372036854775808.0;
  *spill |= fits ? 0 : sheaf_for_host;
  return sheaf_narrow((sheaf_i64)(fits ? x : 0.0));
}

// A device may flush floats that are subnormal, though never doubles.
SHEAF_OP double sheaf_from_float(sheaf_u32 bits, int* spill) {
  *spill |= (bits << 1) - 1 < 0xFFFFFF ? sheaf_for_host : 0;
  return (double)sheaf_bits_float(bits);
}
SHEAF_OP double sheaf_to_float(double x, int* spill) {
  *spill |= x != 0 && fabs(x) < 1.2e-38 ? sheaf_for_host : 0;
  return (double)(float)x;
}

/// `members` are pairs of words, in order.
SHEAF_OP bool sheaf_is_in(sheaf_whole x, SHEAF_GLOBAL const sheaf_u64* members, sheaf_u32 count) {
  for (; count > 1; count -= count / 2) {
    SHEAF_GLOBAL const sheaf_u64* middle = members + (count / 2 * 2);
    if (!sheaf_less(x, sheaf_words(middle[0], middle[1]))) members = middle;
  }
  return count > 0 && sheaf_equal(x, sheaf_words(members[0], members[1]));
}

/// A key's digit in the place of a direct table.
SHEAF_OP sheaf_u32 sheaf_digit(sheaf_whole key, bool valid, sheaf_u64 least, sheaf_u32 span,
                               int* spill) {
  const sheaf_u64 digit = sheaf_low(key, sheaf_outside, spill) - least;
  *spill |= valid && digit >= span ? sheaf_outside : 0;
  return valid ? (sheaf_u32)digit : span;
}

SHEAF_OP sheaf_i64 sheaf_top_limb(sheaf_i64 limb, int* spill) {
  const sheaf_u64 most = (sheaf_u64)1 << sheaf_limb_bits;
  *spill |= limb + most <= 2 * most ? 0 : sheaf_outside;
  return limb;
}
SHEAF_OP sheaf_i64 sheaf_cut_whole(sheaf_whole* rest) {
  const sheaf_i64 low = rest->low;
  // With a signed low word, since Oclgrind can't run the shift across two words that LLVM would use.
  const sheaf_u64 above = (sheaf_u64)rest->high - (low >> 63);
  *rest = sheaf_words((low >> sheaf_limb_bits) + (above << (64 - sheaf_limb_bits)),
                      rest->high >> sheaf_limb_bits);
  return low & (((sheaf_u64)1 << sheaf_limb_bits) - 1);
}

SHEAF_OP bool sheaf_is_finite(double x) { return (sheaf_double_bits(x) >> 52 & 0x7FF) != 0x7FF; }

/// Factors that aren't finite count as 0, as their own sums note them.
SHEAF_OP void sheaf_real_product(double x, double y, double* high, double* low, int* spill) {
  const bool exact = sheaf_multiply_exactly(x, y, high, low) != 0;
  *spill |= exact || !sheaf_is_finite(x) || !sheaf_is_finite(y) ? 0 : sheaf_for_host;
}

/// All inputs are found from one block, since OpenCL limits a kernel's pointers.
SHEAF_OP SHEAF_GLOBAL const sheaf_u8* sheaf_place(SHEAF_GLOBAL const sheaf_u8* base, sheaf_u64 first,
                                                  sheaf_u64 stride, sheaf_u32 row) {
  return base + (sheaf_i64)first + (sheaf_i64)(row * stride);
}

/// The byte that holds a row's flag, and then the flag. Flags are 0, 1 or some bytes apart.
SHEAF_OP sheaf_u32 sheaf_flag_byte(SHEAF_GLOBAL const sheaf_u8* base, sheaf_u64 first,
                                   sheaf_u64 stride, sheaf_u32 row) {
  return base[(sheaf_i64)(first + (row * stride)) >> 3];
}
SHEAF_OP bool sheaf_flag(sheaf_u32 byte, sheaf_u64 first, sheaf_u64 stride, sheaf_u32 row) {
  return (stride == 1 ? byte >> (((sheaf_u32)first + row) & 7) & 1 : byte) != 0;
}

/// A value for a cell that keeps distinct ones.
typedef struct {
  sheaf_whole value;
  bool valid;
} sheaf_pair;

#define SHEAF_WORDS const struct sheaf_launch *given, SHEAF_GLOBAL const sheaf_u64 *far_words
#define SHEAF_LOAD_PARAMETERS SHEAF_WORDS, SHEAF_GLOBAL const sheaf_u8 *base, sheaf_u32 row
#define SHEAF_EVALUATE_PARAMETERS \
  SHEAF_WORDS, const sheaf_row *loaded, sheaf_u32 row, sheaf_u64 *key, sheaf_i64 *lanes, sheaf_pair *pairs
