// Reaches memory that other libraries have put on the device.

/// Copies `width` bytes from each address, one piece after another.
SHEAF_ENTRY void sheaf_fetch(SHEAF_GLOBAL const sheaf_u64* addresses, sheaf_u64 width,
                             sheaf_u64 bytes, SHEAF_GLOBAL sheaf_u8* to) {
  for (sheaf_u64 at = sheaf_global_id(); at < bytes; at += sheaf_groups() * sheaf_group_size())
    to[at] = ((SHEAF_GLOBAL const sheaf_u8*)addresses[at / width])[at % width];
}

SHEAF_ENTRY void sheaf_address(SHEAF_GLOBAL const sheaf_u8* block, SHEAF_GLOBAL sheaf_u64* to) {
  *to = (sheaf_u64)block;
}
