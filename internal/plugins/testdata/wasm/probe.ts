// AssemblyScript: a tool for each host function, and for each way to fail.
@external("env", "host_alloc")
declare function host_alloc(size: i32): usize;
@external("env", "host_free")
declare function host_free(at: usize): void;
@external("env", "host_get_config")
declare function host_get_config(key: usize, keyLength: i32, out: usize, lengthAt: usize): i32;
@external("env", "host_get_state")
declare function host_get_state(key: usize, keyLength: i32, out: usize, lengthAt: usize): i32;
@external("env", "host_set_state")
declare function host_set_state(key: usize, keyLength: i32, text: usize, length: i32): void;
@external("env", "host_http_request")
declare function host_http_request(m: usize, ml: i32, u: usize, ul: i32, b: usize, bl: i32, h: usize, hl: i32, status: usize, out: usize, lengthAt: usize): i32;
@external("env", "host_get_abi_version")
declare function host_get_abi_version(): i32;
@external("env", "host_get_time_ms")
declare function host_get_time_ms(): i64;
@external("env", "host_random")
declare function host_random(out: usize, length: i32): void;

function write(text: string, out: usize, lengthAt: usize): i32 {
  store<i32>(lengthAt, <i32>String.UTF8.encodeUnsafe(changetype<usize>(text), text.length, out));
  return 0;
}

export function plugin_get_abi_version(): i32 {
  return host_get_abi_version();
}

export function plugin_get_capabilities(out: usize, lengthAt: usize): i32 {
  const tools = "set,get,http,misc,loop,grow,fail".split(",").map<string>((name: string): string => `{"name":"${name}"}`);
  return write(`[${tools.join(",")}]`, out, lengthAt);
}

export function plugin_execute_tool(name: usize, nameLength: i32, args: usize, argsLength: i32, out: usize, lengthAt: usize): i32 {
  const tool = String.UTF8.decodeUnsafe(name, nameLength);
  const scratch = host_alloc(1024);
  host_free(scratch);
  if (tool == "set") host_set_state(args, 2, args, argsLength);
  if (tool == "get") return host_get_state(args, 2, out, lengthAt);
  if (tool == "http") {
    store<i32>(scratch + 8, 512);
    host_get_config(name, nameLength, scratch + 16, scratch + 8);
    host_http_request(0, 0, scratch + 16, load<i32>(scratch + 8), 0, 0, 0, 0, scratch, out, lengthAt);
    return write(`${load<i32>(scratch)} ${String.UTF8.decodeUnsafe(out, load<i32>(lengthAt))}`, out, lengthAt);
  }
  while (tool == "loop") {}
  if (tool == "grow") {
    while (memory.grow(16) >= 0) {}
    unreachable();
  }
  host_random(scratch, 8);
  write(`${load<i64>(scratch) != 0} ${host_get_time_ms() > 1700000000000} ${scratch % 8} ${host_alloc(0)}`, out, lengthAt);
  return tool == "fail" ? 1 : 0;
}
