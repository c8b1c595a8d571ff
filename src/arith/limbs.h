// Cuts doubles into parts that add up to them exactly.

/// `magic` is 1.5 * 2^52 units. Adding it rounds `rest` to whole units, and leaves their count in
/// the sum's low bits. Returns that count, which is right if it is under 2^51 in magnitude, and
/// leaves in `rest` what the rounding took.
SHEAF_OP sheaf_i64 sheaf_cut_limb(double* rest, double magic) {
  const double sum = *rest + magic;
  *rest -= sum - magic;
  return (sheaf_i64)(sheaf_double_bits(sum) - sheaf_double_bits(magic));
}

SHEAF_OP sheaf_u64 sheaf_is_safe_factor(double x) {
  const sheaf_u64 magnitude = sheaf_double_bits(x) << 1;
  return (sheaf_u64)((magnitude >> 53) - (1023 - 450) <= 900) | (sheaf_u64)(magnitude == 0);
}

SHEAF_OP double sheaf_upper_half(double x) {
  const double spread = x * 134217729.0;
  return spread - (spread - x);
}

/// Dekker's product, which needs no fused instruction: `high + low` is `x * y`. Returns 0, with
/// zeros for both, where some step might overflow or underflow.
SHEAF_OP sheaf_u64 sheaf_multiply_exactly(double x, double y, double* high, double* low) {
  const sheaf_u64 safe = sheaf_is_safe_factor(x) & sheaf_is_safe_factor(y);
  x = sheaf_bits_double(sheaf_double_bits(x) & -safe);
  y = sheaf_bits_double(sheaf_double_bits(y) & -safe);
  const double a = sheaf_upper_half(x);
  const double b = sheaf_upper_half(y);
  *high = x * y;
  *low = ((((a * b) - *high) + (a * (y - b))) + ((x - a) * b)) + ((x - a) * (y - b));
  return safe;
}
