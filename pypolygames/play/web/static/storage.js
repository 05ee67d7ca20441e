// Games and settings, kept in the browser. Each game has a key of its own, so tabs can share them.

export const FORMAT_VERSION = 1;
// Pages that are opened from disk all have one origin.
const PREFIX = `pypolygames ${location.pathname} `;

// What the browser refuses, or has no room for, lasts at least until a reload.
const unsaved = new Map();

function tolerantly(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function readStored(key) {
  const content = unsaved.get(key) ?? tolerantly((storage) => JSON.parse(storage.getItem(key)));
  return content?.format_version <= FORMAT_VERSION ? content : null;
}

function writeStored(key, fields) {
  const content = { ...fields, format_version: FORMAT_VERSION };
  const isSaved = tolerantly((storage) => (storage.setItem(key, JSON.stringify(content)), true));
  if (isSaved) unsaved.delete(key);
  else unsaved.set(key, content);
}

export const isAllSaved = () => unsaved.size === 0;
export const storedSettings = () => readStored(`${PREFIX}settings`) ?? {};
export const storeSettings = (changes) => writeStored(`${PREFIX}settings`, { ...storedSettings(), ...changes });

// The newest first.
export function storedGames() {
  const keys = new Set([...(tolerantly(Object.keys) ?? []), ...unsaved.keys()]);
  const games = [...keys].filter((key) => key.startsWith(`${PREFIX}game `)).map(readStored);
  return games.filter(Boolean).sort((a, b) => b.time - a.time);
}

// One game's place in storage. If another tab has written there since, this one moves to a new place.
export class StoredGame {
  constructor({ id, time } = {}) {
    Object.assign(this, { id, time });
  }

  write(game) {
    if (!this.#isOwn()) this.id = `${Date.now()}-${Math.random()}`;
    this.time = Date.now();
    writeStored(this.#key(), { ...game, id: this.id, time: this.time });
  }

  forget() {
    if (!this.#isOwn()) return;
    unsaved.delete(this.#key());
    tolerantly((storage) => storage.removeItem(this.#key()));
  }

  #key() {
    return `${PREFIX}game ${this.id}`;
  }

  #isOwn() {
    return this.id !== undefined && readStored(this.#key())?.time === this.time;
  }
}
