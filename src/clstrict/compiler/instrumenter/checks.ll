; The functions that instrumented code calls. runtime/ defines those that are only declared here.

@clstrict_remaining_steps = external global i64
declare ptr @clstrict_read(i64, ptr, i64, i64) nounwind nonlazybind
declare ptr @clstrict_read_volatile(i64, ptr, i64, i64) nounwind nonlazybind
declare void @clstrict_write(i64, ptr, i64, i64, ptr) nounwind nonlazybind
declare void @clstrict_write_floats(i64, ptr, i64, i64, ptr, i64) nounwind nonlazybind
declare void @clstrict_memset(i64, ptr, i64, i64, i32) nounwind nonlazybind
declare void @clstrict_check_alignment(i64, ptr, i64, i64, i32) nounwind nonlazybind
declare void @clstrict_check_step_budget(i64) nounwind cold
declare void @clstrict_abort_on_invalid_access(i64, ptr, i64, i64, i32) nounwind cold noreturn
declare void @clstrict_abort_on_invalid_index(i64, i64, i64, ptr) nounwind cold noreturn
declare void @clstrict_run_routine(i64, i64, ptr) nounwind nonlazybind
declare void @clstrict_push_printf_argument(i64) nounwind
declare i32 @clstrict_printf(i64, ptr) nounwind

define internal void @count_loop_iteration(i64 %location_id) alwaysinline nounwind {
  %previous = load i64, ptr @clstrict_remaining_steps
  %remaining = sub i64 %previous, 1
  store i64 %remaining, ptr @clstrict_remaining_steps
  %is_exhausted = icmp slt i64 %remaining, 0
  br i1 %is_exhausted, label %slow_path, label %done
slow_path:
  call void @clstrict_check_step_budget(i64 %location_id)
  ret void
done:
  ret void
}

; Checks an access to a non-escaping variable, whose segment has %variable_size bytes from %start.
define internal void @check_stack_access(i64 %location_id, ptr %pointer, i64 %size, i64 %alignment,
                                         i32 %is_write, i64 %start, i64 %variable_size)
    alwaysinline nounwind {
  %address = ptrtoint ptr %pointer to i64
  %offset = sub i64 %address, %start
  %max_offset = sub i64 %variable_size, %size
  %is_past_end = icmp ugt i64 %offset, %max_offset
  %is_too_wide = icmp ugt i64 %size, %variable_size
  %is_out_of_bounds = or i1 %is_past_end, %is_too_wide
  %misalignment = urem i64 %offset, %alignment
  %is_misaligned = icmp ne i64 %misalignment, 0
  %is_invalid = or i1 %is_out_of_bounds, %is_misaligned
  br i1 %is_invalid, label %abort, label %done
abort:
  call void @clstrict_abort_on_invalid_access(i64 %location_id, ptr %pointer, i64 %size, i64 %alignment,
                                     i32 %is_write)
  unreachable
done:
  ret void
}

; %array_pointer points into the variable or the buffer, and is null for a lane of a vector.
define internal void @check_index(i64 %location_id, i64 %index, i64 %length, ptr %array_pointer)
    alwaysinline nounwind {
  %is_invalid = icmp uge i64 %index, %length
  br i1 %is_invalid, label %abort, label %done
abort:
  call void @clstrict_abort_on_invalid_index(i64 %location_id, i64 %index, i64 %length,
                                             ptr %array_pointer)
  unreachable
done:
  ret void
}
