// Work-item ids, address space queries, barriers and fences.

#define DEFINE_QUERY(name, query) \
  BUILTIN size_t name(uint dimension) { return clstrict_query_work_item(query, dimension); }
DEFINE_QUERY(get_global_size, GLOBAL_SIZE)
DEFINE_QUERY(get_global_offset, GLOBAL_OFFSET)
DEFINE_QUERY(get_num_groups, GROUP_COUNT)
DEFINE_QUERY(get_group_id, GROUP_ID)
DEFINE_QUERY(get_enqueued_local_size, ENQUEUED_LOCAL_SIZE)
DEFINE_QUERY(get_local_size, LOCAL_SIZE)
DEFINE_QUERY(get_local_id, LOCAL_ID)

BUILTIN uint get_work_dim(void) { return clstrict_query_work_item(DIMENSIONS, 0); }
BUILTIN size_t get_local_linear_id(void) { return clstrict_query_work_item(LOCAL_LINEAR_ID, 0); }

BUILTIN size_t get_id_without_offset(uint dimension) {
  return get_group_id(dimension) * get_enqueued_local_size(dimension) + get_local_id(dimension);
}
BUILTIN size_t get_global_id(uint dimension) {
  return get_global_offset(dimension) + get_id_without_offset(dimension);
}
BUILTIN size_t get_global_linear_id(void) {
  return (get_id_without_offset(2) * get_global_size(1) + get_id_without_offset(1)) *
             get_global_size(0) +
         get_id_without_offset(0);
}

BUILTIN uint get_group_item_count(void) {
  return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

// As on a GPU, this is the hardware's sub-group size even if the work-group is smaller.
BUILTIN uint get_max_sub_group_size(void) { return clstrict_query_work_item(SUB_GROUP_SIZE, 0); }
BUILTIN uint get_sub_group_id(void) {
  return (uint)get_local_linear_id() / get_max_sub_group_size();
}
BUILTIN uint get_sub_group_local_id(void) {
  return get_local_linear_id() & (get_max_sub_group_size() - 1);
}
BUILTIN uint get_num_sub_groups(void) {
  return (get_group_item_count() - 1) / get_max_sub_group_size() + 1;
}
BUILTIN uint get_enqueued_num_sub_groups(void) {
  const uint item_count =
      get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
  return (item_count - 1) / get_max_sub_group_size() + 1;
}
BUILTIN uint get_sub_group_size(void) {
  const uint remaining_items =
      get_group_item_count() - get_sub_group_id() * get_max_sub_group_size();
  return remaining_items < get_max_sub_group_size() ? remaining_items : get_max_sub_group_size();
}

// compiler/metadata.hpp has the same enum.
enum AddressSpace { PRIVATE_SPACE, GLOBAL_SPACE, CONSTANT_SPACE, LOCAL_SPACE };
enum AddressSpace clstrict_get_address_space(const void* pointer);

// clang translates to_global() into a call of __to_global(), and likewise the other two.
#define DEFINE_ADDRESS_SPACE_CAST(qualifier, address_space)                                 \
  qualifier void* __to_##qualifier(void* pointer) {                                         \
    return (qualifier void*)(clstrict_get_address_space(pointer) == address_space ? pointer \
                                                                                  : NULL);  \
  }
DEFINE_ADDRESS_SPACE_CAST(global, GLOBAL_SPACE)
DEFINE_ADDRESS_SPACE_CAST(local, LOCAL_SPACE)
DEFINE_ADDRESS_SPACE_CAST(private, PRIVATE_SPACE)

BUILTIN cl_mem_fence_flags get_fence(const void* pointer) {
  return clstrict_get_address_space(pointer) == LOCAL_SPACE ? CLK_LOCAL_MEM_FENCE
                                                            : CLK_GLOBAL_MEM_FENCE;
}

// A fence alone orders nothing between work-items. It lets an atomic do so. OpenCL C 1.2's fences
// have no scope, and GPUs give them that of the device.
BUILTIN void atomic_work_item_fence(cl_mem_fence_flags fences, memory_order order,
                                    memory_scope fence_scope) {
  clstrict_fence(fences, order, convert_scope(fence_scope));
}
#define DEFINE_FENCE(name, order) \
  BUILTIN void name(cl_mem_fence_flags fences) { clstrict_fence(fences, order, DEVICE_SCOPE); }
DEFINE_FENCE(mem_fence, memory_order_acq_rel)
DEFINE_FENCE(write_mem_fence, memory_order_release)
DEFINE_FENCE(read_mem_fence, memory_order_acquire)

#define DEFINE_BARRIER(name, scope)                                                           \
  BUILTIN void name(cl_mem_fence_flags fences) { clstrict_synchronize(scope, fences, 0, 0); } \
  BUILTIN void name(cl_mem_fence_flags fences, memory_scope fence_scope) {                    \
    atomic_work_item_fence(fences, memory_order_acq_rel, fence_scope);                        \
    clstrict_synchronize(scope, fences, fence_scope, 0);                                      \
    atomic_work_item_fence(fences, memory_order_acq_rel, fence_scope);                        \
  }
DEFINE_BARRIER(barrier, WORK_GROUP)
DEFINE_BARRIER(work_group_barrier, WORK_GROUP)
DEFINE_BARRIER(sub_group_barrier, SUB_GROUP)
