// Orders, quotients and dates.

/// Turns a double's bits into an integer of the same order, and back.
SHEAF_OP sheaf_i64 sheaf_ordered(sheaf_i64 bits) {
  return bits ^ (sheaf_i64)((sheaf_u64)(bits >> 63) >> 1);
}

/// All ones for a NaN, and else 0.
SHEAF_OP sheaf_i64 sheaf_nan_mask(double x) {
  return -(sheaf_i64)((sheaf_double_bits(x) << 1) > ((sheaf_u64)0x7FF << 53));
}

/// A double as a key. Both zeros are one key, and so are all NaNs.
SHEAF_OP sheaf_i64 sheaf_real_key(double x) {
  const sheaf_i64 nan = sheaf_nan_mask(x);
  const sheaf_i64 others = sheaf_ordered((sheaf_i64)sheaf_double_bits(x + 0.0));
  return (others & ~nan) | (((sheaf_i64)0xFFF << 51) & nan);
}

/// Turns a number into its score for `min` or `max`, and back. As unsigned numbers, the highest
/// score wins.
SHEAF_OP sheaf_i64 sheaf_score(sheaf_i64 x, bool greatest) {
  return (sheaf_i64)((sheaf_u64)x ^ (((sheaf_u64)1 << 63) - (sheaf_u64)!greatest));
}

/// NaN wins, and -0 is less than +0.
SHEAF_OP sheaf_i64 sheaf_real_score(double x, bool greatest) {
  return sheaf_score(sheaf_ordered((sheaf_i64)sheaf_double_bits(x)), greatest) | sheaf_nan_mask(x);
}

/// From 1 March 1200 to 1970. Each cycle of years from that day on ends with its leap day.
SHEAF_OP sheaf_i64 sheaf_epoch_days() { return 281177; }

/// For up to 2^29 days since that day. In 32 bits, so that loops vectorise.
SHEAF_OP void sheaf_near_date(sheaf_u32 since, sheaf_u32* year, sheaf_u32* month, sheaf_u32* day) {
  const sheaf_u32 centuries = ((4 * since) + 3) / 146097;
  const sheaf_u32 quarters = (((4 * since) + 3) % 146097) | 3;
  const sheaf_u32 fifths = (5 * (quarters % 1461 / 4)) + 2;
  const sheaf_u32 from_march = fifths / 153;
  const sheaf_u32 next_year = (sheaf_u32)(from_march >= 10);
  *year = 1200 + (100 * centuries) + (quarters / 1461) + next_year;
  *month = from_march + 3 - (12 * next_year);
  *day = (fifths % 153 / 5) + 1;
}

/// For any count of days since 1970. The calendar repeats after 400 years.
SHEAF_OP void sheaf_civil_date(sheaf_i64 days, sheaf_i64* year, sheaf_u32* month, sheaf_u32* day) {
  sheaf_u32 near_year = 0;
  sheaf_near_date((sheaf_u32)((days % 146097) + sheaf_epoch_days()), &near_year, month, day);
  *year = (400 * (days / 146097)) + near_year;
}
