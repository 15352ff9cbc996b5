// AssemblyScript. Strings cross the boundary as UTF-8, by address and length.

// @ts-ignore: AssemblyScript allows this decorator here
@external("env", "host_log")
declare function hostLog(text: ArrayBuffer, length: i32): void;

const SPACE = 32;
const QUOTE = 34;
const BACKSLASH = 92;

const TOOLS = `{"abi_version": 1, "tools": [{
  "name": "count_words", "description": "Counts the words in a text",
  "params": [{"name": "text", "type": "string", "description": "The text", "required": true}]
}]}`;

// write fills a buffer whose capacity stands at lengthAt, and puts there how much it wrote.
function write(text: string, out: usize, lengthAt: usize): void {
  const bytes = String.UTF8.encode(text);
  const length = min(bytes.byteLength, load<i32>(lengthAt));
  memory.copy(out, changetype<usize>(bytes), length);
  store<i32>(lengthAt, length);
}

export function plugin_get_abi_version(): i32 {
  return 1;
}

export function plugin_init(): void {
  const message = String.UTF8.encode("ready to count");
  hostLog(message, message.byteLength);
}

export function plugin_get_capabilities(out: usize, lengthAt: usize): i32 {
  write(TOOLS, out, lengthAt);
  return 0;
}

export function plugin_execute_tool(_name: usize, _nameLength: i32, args: usize, argsLength: i32, out: usize, lengthAt: usize): i32 {
  // The host sends compact JSON, so one string needs no parser.
  const json = String.UTF8.decodeUnsafe(args, argsLength);
  const key = '"text":"';
  if (!json.includes(key)) {
    write("text must be a string", out, lengthAt);
    return 1;
  }
  let words = 0;
  let inWord = false;
  for (let at = json.indexOf(key) + key.length; json.charCodeAt(at) !== QUOTE; at++) {
    const code = json.charCodeAt(at);
    const blank = code === BACKSLASH ? "nrt".includes(json.charAt(++at)) : code === SPACE;
    if (!blank && !inWord) words++;
    inWord = !blank;
  }
  write(words.toString(), out, lengthAt);
  return 0;
}
