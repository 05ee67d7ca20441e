// Runs the player's WebAssembly: see cpp/bindings/wasm/. The export defines PACKED before this.

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  // WebKit cannot read a Blob's stream in a worker of a page that was opened from disk.
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

const decode = (bytes) => new TextDecoder().decode(bytes);
export const encode = (text) => new TextEncoder().encode(text);
export const readDescription = async () => JSON.parse(decode(await unpack(PACKED.description)));
export const randomSeed = () => Math.floor(Math.random() * 2 ** 32);

// `host` makes the imports through which rules in JavaScript are called, if the game has such.
export async function loadEngine(description, host = () => ({})) {
  const code = await WebAssembly.compile(await unpack(PACKED.code));
  const weights = await unpack(PACKED.weights);
  const constants = PACKED.constants && (await unpack(PACKED.constants));
  const start = () => startInstance(code, weights, constants, description, host);
  let instance = Promise.resolve(await start());
  // C++ does not unwind here, so an instance in which anything was thrown is replaced.
  const call = async (name, texts, ...numbers) => {
    const used = instance;
    const own = await used;
    if (used !== instance) return call(name, texts, ...numbers);
    try {
      return JSON.parse(own.read(own.call(name, texts.map(encode), ...numbers)));
    } catch (error) {
      instance = start();
      throw error;
    }
  };
  return call;
}

async function startInstance(code, weights, constants, { record, rules, network }, host) {
  const memory = () => exports.memory.buffer;
  const read = (address) => {
    const bytes = new Uint8Array(memory(), address >>> 0);
    return decode(bytes.subarray(0, bytes.indexOf(0)));
  };
  const fail = (message) => {
    throw new Error(read(message));
  };
  const clock = (_clock, _precision, address) => {
    const nanoseconds = BigInt(Math.round(performance.now() * 1e6));
    new DataView(memory()).setBigUint64(address, nanoseconds, true);
    return 0;
  };
  // It has no files and no environment: of the system's calls, it needs only the clock.
  const system = new Proxy({ clock_time_get: clock }, { get: (own, name) => own[name] ?? (() => 0) });
  const imports = { wasi_snapshot_preview1: system, host: { fail, ...host(memory) } };
  const { exports } = await WebAssembly.instantiate(code, imports);
  const call = (name, texts, ...numbers) => {
    for (const text of texts) {
      const address = exports.add_text(text.length); // which may move the memory
      new Uint8Array(memory()).set(text, address >>> 0);
    }
    return exports[name](...numbers);
  };
  call("_initialize", []);
  const { name, options, digest } = record.game;
  const texts = [name, ...Object.entries(options).flat()].map(encode);
  if (constants) call("load_python_game", [constants]);
  else if (rules) call("load_javascript_game", texts, ...rules.sizes);
  else call("load_compiled_game", texts, Boolean(digest));
  call("load_network", [weights], ...network);
  return { call, read };
}
