// Games and settings, kept in the browser. Each game has a key of its own, so tabs can share them.

export const FORMAT_VERSION = 1;
// Pages that are opened from disk all have one origin.
const PREFIX = `pypolygames ${location.pathname} `;

// A browser may refuse storage altogether, and the page must still play.
function tolerantly(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function readStored(key) {
  const content = tolerantly((storage) => JSON.parse(storage.getItem(key)));
  return content?.format_version <= FORMAT_VERSION ? content : null;
}

function writeStored(key, content) {
  const text = JSON.stringify({ ...content, format_version: FORMAT_VERSION });
  return tolerantly((storage) => (storage.setItem(PREFIX + key, text), true));
}

export const storedSettings = () => readStored(`${PREFIX}settings`) ?? {};
export const storeSettings = (settings) => writeStored("settings", settings);

// The newest first.
export function storedGames() {
  const keys = (tolerantly(Object.keys) ?? []).filter((key) => key.startsWith(`${PREFIX}game `));
  return keys.map(readStored).filter(Boolean).sort((a, b) => b.time - a.time);
}

// False if there is no room, or no storage.
export const storeGame = (id, game) => writeStored(`game ${id}`, { ...game, id, time: Date.now() });
export const forgetGame = (id) => tolerantly((storage) => storage.removeItem(`${PREFIX}game ${id}`));
