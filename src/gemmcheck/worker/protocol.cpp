#include "worker/protocol.hpp"

#include <cstdio>

#include "json/bindings.hpp"
#include "support/errors.hpp"

namespace gemmcheck {

using nlohmann::json;

namespace {

void flush_and_send(const IpcChannel& channel, const json& content) {
  std::fflush(nullptr);
  channel.send_message(json::to_msgpack(content));
}

}  // namespace

// A job or a reply is serialized as an array of its members, and an error as an object. The
// structured bindings fail to compile when a member is added, so that none is omitted.

SerializedMessage encode_job(const WorkerJob& job) {
  const auto& [test_case, request, npy_directory, calls, max_seconds, budget_seconds, skip_reason] =
      job;
  return json::to_msgpack(json::array({test_case, request, npy_directory}));
}

WorkerJob decode_job(const SerializedMessage& message) {
  const json list = json::from_msgpack(message);
  return {list[0], list[1], list[2]};
}

void send_reply(const IpcChannel& channel, const WorkerReply& reply) {
  const auto& [result, is_context_invalid] = reply;
  flush_and_send(channel, json::array({result.verdict, result.value, is_context_invalid}));
}

WorkerReply decode_reply(const SerializedMessage& message) {
  const json content = json::from_msgpack(message);
  if (content.is_array()) {
    return {{content[0], content[1]}, content[2]};
  }
  if (content.contains("setup_error")) {
    throw SetupError(content["setup_error"].get<std::string>());
  }
  if (content.contains("macro_override_error")) {
    throw MacroOverrideError(content["macro_override_error"].get<std::string>());
  }
  const auto text = content["input_error"].get<std::string>();
  if (content.contains("best_device")) {
    throw KernelBuildError(text, content["best_device"].get<std::string>());
  }
  throw InputError(text);
}

void run_and_report_errors(const IpcChannel& channel, const std::function<void()>& operation) {
  try {
    operation();
  } catch (const KernelBuildError& error) {
    flush_and_send(channel,
                   {{"input_error", error.what()}, {"best_device", error.suggested_device}});
  } catch (const MacroOverrideError& error) {
    flush_and_send(channel, {{"macro_override_error", error.what()}});
  } catch (const InputError& error) {
    flush_and_send(channel, {{"input_error", error.what()}});
  } catch (const SetupError& error) {
    flush_and_send(channel, {{"setup_error", error.what()}});
  } catch (const std::bad_alloc&) {
    flush_and_send(channel, {{"setup_error", "insufficient memory to start a worker"}});
  }
}

}  // namespace gemmcheck
