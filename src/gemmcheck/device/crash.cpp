#include "device/crash.hpp"

#include <execinfo.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <boost/core/demangle.hpp>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <utility>

#include "support/strings.hpp"

namespace gemmcheck {
namespace {

// Splits "a read past the end of A, by 3 elements" into the cause, by which failures are grouped,
// and the part that differs from case to case.
constexpr std::string_view kDetailSeparator = ", ";
constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGILL, SIGABRT, SIGFPE};

// Follows the backtrace if the crash is within a ScopedHostCall.
constexpr std::string_view kHostCallMarker = "within a call of the implementation";
thread_local bool is_in_host_call = false;

// The handler's own frame and the kernel's trampoline come first.
constexpr int kHandlerFrameCount = 2;
constexpr int kMaxFrameCount = 24;  // these fit the output that the parent retains
constexpr int kReportedFrameCount = 8;

// Exceeds the buffer count of all threads of a case. An unregistered buffer is not named in
// reports.
std::array<std::atomic<const BufferExtent*>, 256> registered_extents{};
std::array<struct sigaction, NSIG> previous_actions{};

template <typename... Arguments>
void print_without_allocating(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  std::array<char, 256> text{};
  const auto end =
      fmt::format_to_n(text.data(), text.size(), format, std::forward<Arguments>(arguments)...).out;
  [[maybe_unused]] const auto ignored = write(STDERR_FILENO, text.data(), end - text.data());
}

const char* get_access_kind([[maybe_unused]] const ucontext_t& context) {
#ifdef __x86_64__
  constexpr int kWriteBit = 2;  // of a page fault's error code
  return (context.uc_mcontext.gregs[REG_ERR] & kWriteBit) != 0 ? "a write" : "a read";
#else
  return "an access";
#endif
}

void print_fault_location(const std::byte* address, const ucontext_t& context) {
  for (const BufferExtent* const extent : registered_extents) {
    if (extent == nullptr || address < extent->mapping.data() ||
        address >= std::to_address(extent->mapping.end())) {
      continue;
    }
    if (address >= extent->elements.data() && address < std::to_address(extent->elements.end())) {
      print_without_allocating("a write to {}, which is read-only\n", extent->any_name.data());
      continue;
    }
    const bool is_before = address < extent->elements.data();
    const Index bytes_between = is_before ? extent->elements.data() - address - 1
                                          : address - std::to_address(extent->elements.end());
    const Index elements = to_element_count(extent->format, bytes_between) + 1;
    print_without_allocating("{} {} of {}{}by {} element{}\n", get_access_kind(context),
                             is_before ? "before the start" : "past the end",
                             (is_before ? extent->first_name : extent->last_name).data(),
                             kDetailSeparator, elements, elements == 1 ? "" : "s");
  }
}

void handle_fatal_signal(int signal, siginfo_t* info, void* context) {
  // A kernel can fault in all its threads simultaneously. The first thread terminates the process.
  static std::atomic_flag is_terminating;
  while (is_terminating.test_and_set()) {
    pause();
  }
  print_without_allocating("{}", kCrashReportHeader);
  const bool is_from_instruction = info->si_code > 0;
  if (is_from_instruction) {
    print_fault_location(static_cast<const std::byte*>(info->si_addr),
                         *static_cast<ucontext_t*>(context));
  }
  std::array<void*, kHandlerFrameCount + kMaxFrameCount> frames{};
  const int count = backtrace(frames.data(), frames.size());
  backtrace_symbols_fd(&frames[kHandlerFrameCount], std::max(count - kHandlerFrameCount, 0),
                       STDERR_FILENO);
  if (is_in_host_call) {
    print_without_allocating("{}\n", kHostCallMarker);
  }

  // The instruction is re-executed, and triggers the default action or a sanitizer's handler.
  sigaction(signal, &previous_actions[signal], nullptr);
  if (!is_from_instruction) {
    raise(signal);
  }
}

bool is_stack_frame(std::string_view line) {
  return line.ends_with(']') && line.contains("[0x");
}

// `runtime` is a library that any code may call, and `other` the implementation or a driver.
enum class FrameOwner : std::uint8_t { gemmcheck, strict_device, runtime, other };

FrameOwner get_frame_owner(std::string_view frame) {
  const std::string_view path = frame.substr(0, frame.rfind('('));
  const std::string_view file = path.substr(path.rfind('/') + 1);
  const std::string_view library = file.substr(0, file.find(".so"));
  // The strict device loads each kernel from an in-memory file.
  const bool is_strict = library == "libclstrict" || path.starts_with("/proc/self/fd/");
  return path == program_invocation_name ? FrameOwner::gemmcheck
         : is_strict                     ? FrameOwner::strict_device
         : is_one_of(library,
                     "libc|libm|libstdc++|libgcc_s|libfmt|libxxhash|libOpenCL|libasan|libtsan")
             ? FrameOwner::runtime
             : FrameOwner::other;
}

// Converts "/lib/libmine.so(_Z4gemmv+0x1c)[0x7f5e2c]" to "gemm()+0x1c in libmine.so".
std::string format_stack_frame(std::string_view line) {
  const std::size_t open = line.rfind('(');
  const std::size_t plus = line.rfind('+');
  if (open == line.npos || plus == line.npos || plus < open) {
    return std::string(line);
  }
  const std::string symbol(line.substr(open + 1, plus - open - 1));
  return fmt::format("{:.200}{} in {}", boost::core::demangle(symbol.c_str()),
                     line.substr(plus, line.rfind(')') - plus),
                     std::filesystem::path(line.substr(0, open)).filename().string());
}

}  // namespace

ScopedExtentRegistration::ScopedExtentRegistration(const BufferExtent& extent) : extent_(extent) {
  for (std::atomic<const BufferExtent*>& slot : registered_extents) {
    if (const BufferExtent* expected = nullptr; slot.compare_exchange_strong(expected, &extent_)) {
      return;
    }
  }
}

ScopedExtentRegistration::~ScopedExtentRegistration() {
  if (auto* const slot = std::ranges::find_if(registered_extents,
                                              [&](const auto& entry) { return entry == &extent_; });
      slot != registered_extents.end()) {
    *slot = nullptr;
  }
}

ScopedHostCall::ScopedHostCall(bool has_host_code) {
  is_in_host_call = has_host_code;
}

ScopedHostCall::~ScopedHostCall() {
  is_in_host_call = false;
}

void install_crash_handler() {
  static bool is_installed = false;
  const bool is_first_call = !std::exchange(is_installed, true);
  if (is_first_call) {
    void* frame = nullptr;
    backtrace(&frame, 1);  // loads the unwinder, which is unsafe in a signal handler
    // The handler runs on an alternate stack, since the crash may be a stack overflow.
    static std::array<std::byte, 1 << 17> stack;
    const stack_t alternate_stack{.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
    sigaltstack(&alternate_stack, nullptr);
    for (const int signal : kSignals) {
      sigaction(signal, nullptr, &previous_actions[signal]);
    }
  }
  struct sigaction action{};
  action.sa_sigaction = handle_fatal_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);  // so that a fault in the handler is fatal
  for (const int signal : kSignals) {
    // A CPU driver handles SIGFPE itself, so that a kernel may divide by zero.
    if (signal != SIGFPE || is_first_call) {
      sigaction(signal, &action, nullptr);
    }
  }
}

bool is_internal_crash(std::string_view output) {
  const std::size_t start = output.rfind(kCrashReportHeader);
  if (start == output.npos) {
    return false;
  }
  const std::string_view report = output.substr(start);
  std::vector<FrameOwner> owners;  // from the innermost frame outwards
  bool is_in_allocator = false;
  for (const std::string_view line : split_string(report, '\n')) {
    if (is_stack_frame(line)) {
      owners.push_back(get_frame_owner(line));
      is_in_allocator = is_in_allocator || (owners.back() == FrameOwner::runtime &&
                                            (line.contains("alloc+") || line.contains("free+")));
    }
  }
  std::erase(owners, FrameOwner::runtime);
  if (owners.empty()) {
    return false;
  }
  // The strict device runs each work-item on a stack of its own, and checks all of its accesses.
  if (owners.back() == FrameOwner::strict_device) {
    return true;
  }
  // The allocator crashes on a heap that an earlier call of the implementation has corrupted.
  return !is_in_allocator && !report.contains(kHostCallMarker) &&
         !std::ranges::contains(owners, FrameOwner::other);
}

void parse_crash_report(Verdict& verdict) {
  const std::size_t start = verdict.output.rfind(kCrashReportHeader);
  if (start == std::string::npos) {
    return;
  }
  const std::string report = verdict.output.substr(start + kCrashReportHeader.size());
  verdict.output.erase(start);
  int frame_count = 0;
  for (const std::string_view line : split_string(report, '\n')) {
    if (is_stack_frame(line)) {
      ++frame_count;
      // gemmcheck's frames, below the implementation's, are identical in every crash.
      if (frame_count == 1 ||
          (frame_count <= kReportedFrameCount && get_frame_owner(line) != FrameOwner::gemmcheck)) {
        verdict.detail += fmt::format("at {}\n", format_stack_frame(line));
      }
    } else if (verdict.detail.empty() && line.contains(kDetailSeparator)) {
      verdict.cause = line.substr(0, line.find(kDetailSeparator));
      verdict.detail = fmt::format("{}\n", line);
    } else if (!line.empty() && line != kHostCallMarker) {
      verdict.output += fmt::format("{}\n", line);  // such as a sanitizer's report
    }
  }
}

}  // namespace gemmcheck
