// The twin of kalah.py, for its exported module:
//
//   pypolygames export --game=examples/by_hand/kalah.py --checkpoint=runs/kalah --out=bot.mjs
//   const bot = await loadBot({ rules: new Kalah() });

const PITS = 6;
const SIDE = PITS + 1; // a player's pits, and then the store

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export class Kalah {
  player = 0;

  constructor(seeds = 4) {
    const side = [...Array(PITS).fill(seeds), 0];
    this.holes = [...side, ...side];
  }

  pits(player) {
    return this.holes.slice(SIDE * player, SIDE * player + PITS);
  }

  legal_moves() {
    return this.pits(this.player).flatMap((seeds, index) => (seeds ? [index + 1] : []));
  }

  play(move) {
    const { holes } = this;
    const first = SIDE * this.player;
    const store = first + PITS;
    let hole = first + move - 1;
    let seeds = holes[hole];
    holes[hole] = 0;
    while (seeds) {
      hole = (hole + 1) % holes.length;
      if (hole !== (store + SIDE) % holes.length) {
        holes[hole] += 1;
        seeds -= 1;
      }
    }
    const opposite = 2 * PITS - hole;
    if (first <= hole && hole < store && holes[hole] === 1 && holes[opposite]) {
      holes[store] += 1 + holes[opposite];
      holes[hole] = holes[opposite] = 0;
    }
    if (hole !== store) this.player = 1 - this.player;
  }

  result() {
    if (sum(this.pits(0)) && sum(this.pits(1))) return null;
    const lead = Math.sign(sum(this.holes.slice(0, SIDE)) - sum(this.holes.slice(SIDE)));
    return [lead, -lead];
  }

  planes(player) {
    const holes = [...this.holes.slice(SIDE * player), ...this.holes.slice(0, SIDE * player)];
    const counts = [...Array(14).keys()];
    return [...holes.flatMap((seeds) => counts.map((count) => seeds === count)), ...holes];
  }
}
