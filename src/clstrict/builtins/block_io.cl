// Intel's block reads and writes. The sub-group passes one address, and lane l accesses the
// elements l, l + size, l + 2 size and so on. In an image it accesses a column, whose x is in
// bytes.

ulong clstrict_read_image_bytes(ulong image, int x, int y, uint size);
void clstrict_write_image_bytes(ulong image, int x, int y, uint size, ulong value);
void clstrict_check_alignment(const void* address, size_t size, size_t alignment, uint is_write);

void clstrict_check_block_access(uint lane_count, int image_write_x);

// The alignments that cl_intel_subgroups and cl_intel_subgroup_local_block_io require, in bytes.
#define GLOBAL_BLOCK_READ_ALIGNMENT 4
#define BLOCK_ALIGNMENT 16

BUILTIN void begin_block_access(const void* address, size_t lane_bytes, uint is_write) {
  clstrict_synchronize(SUB_GROUP, 0, (ulong)address, 0);
  clstrict_check_block_access(get_sub_group_size(), 0);
  const bool is_global_read = !is_write && clstrict_get_address_space(address) != LOCAL_SPACE;
  clstrict_check_alignment(address, lane_bytes * get_max_sub_group_size(),
                           is_global_read ? GLOBAL_BLOCK_READ_ALIGNMENT : BLOCK_ALIGNMENT,
                           is_write);
}

BUILTIN int begin_block_access(int2 coordinate, size_t element_bytes, uint is_write) {
  clstrict_synchronize(SUB_GROUP, 0, as_ulong(coordinate), 0);
  clstrict_check_block_access(get_sub_group_size(), is_write ? coordinate.x : 0);
  return coordinate.x + get_sub_group_local_id() * element_bytes;
}

#define DEFINE_IMAGE_BLOCK_READ(T, V, n, name, access)                                  \
  BUILTIN V intel_sub_group_block_read##name(access image2d_t image, int2 coordinate) { \
    const int x = begin_block_access(coordinate, sizeof(T), 0);                         \
    V value = 0;                                                                        \
    for (int i = 0; i < n; ++i) {                                                       \
      ((private T*)&value)[i] =                                                         \
          clstrict_read_image_bytes(get_handle(image), x, coordinate.y + i, sizeof(T)); \
    }                                                                                   \
    return value;                                                                       \
  }
#define DEFINE_IMAGE_BLOCK_WRITE(T, V, n, name, access)                                   \
  BUILTIN void intel_sub_group_block_write##name(access image2d_t image, int2 coordinate, \
                                                 V value) {                               \
    const int x = begin_block_access(coordinate, sizeof(T), 1);                           \
    for (int i = 0; i < n; ++i) {                                                         \
      clstrict_write_image_bytes(get_handle(image), x, coordinate.y + i, sizeof(T),       \
                                 ((private T*)&value)[i]);                                \
    }                                                                                     \
  }
#define DEFINE_BLOCK_ACCESS(T, V, n, name)                                                       \
  BUILTIN V intel_sub_group_block_read##name(const T* source) {                                  \
    begin_block_access(source, sizeof(V), 0);                                                    \
    V value = 0;                                                                                 \
    for (int i = 0; i < n; ++i) {                                                                \
      ((private T*)&value)[i] = source[get_sub_group_local_id() + i * get_max_sub_group_size()]; \
    }                                                                                            \
    return value;                                                                                \
  }                                                                                              \
  BUILTIN void intel_sub_group_block_write##name(T* destination, V value) {                      \
    begin_block_access(destination, sizeof(V), 1);                                               \
    for (int i = 0; i < n; ++i) {                                                                \
      destination[get_sub_group_local_id() + i * get_max_sub_group_size()] =                     \
          ((private T*)&value)[i];                                                               \
    }                                                                                            \
  }                                                                                              \
  BUILTIN void intel_sub_group_block_prefetch##name(const T* source) {}                          \
  DEFINE_IMAGE_BLOCK_READ(T, V, n, name, read_only)                                              \
  DEFINE_IMAGE_BLOCK_READ(T, V, n, name, read_write)                                             \
  DEFINE_IMAGE_BLOCK_WRITE(T, V, n, name, write_only)                                            \
  DEFINE_IMAGE_BLOCK_WRITE(T, V, n, name, read_write)
#define DEFINE_BLOCK_ACCESSES(T, suffix)     \
  DEFINE_BLOCK_ACCESS(T, T, 1, suffix)       \
  DEFINE_BLOCK_ACCESS(T, T##2, 2, suffix##2) \
  DEFINE_BLOCK_ACCESS(T, T##4, 4, suffix##4) \
  DEFINE_BLOCK_ACCESS(T, T##8, 8, suffix##8) DEFINE_BLOCK_ACCESS(T, T##16, 16, suffix##16)
DEFINE_BLOCK_ACCESSES(uint, )
DEFINE_BLOCK_ACCESSES(uint, _ui)
DEFINE_BLOCK_ACCESSES(ushort, _us)
DEFINE_BLOCK_ACCESSES(uchar, _uc)
DEFINE_BLOCK_ACCESSES(ulong, _ul)
