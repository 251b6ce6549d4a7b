/** glibc would otherwise give each frame's memory back to the kernel, and fault it in again for the next. */
export const KEEP_HEAP = {
  MALLOC_MMAP_THRESHOLD_: String(32 << 20),
  MALLOC_TRIM_THRESHOLD_: String(64 << 20),
};
