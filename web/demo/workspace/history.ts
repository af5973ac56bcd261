/** Undo and redo over whole states. No change drops a state: what was undone stays within Undo's reach. */

const MAX_STEPS = 500;
const GESTURE_PAUSE_MS = 800;

export class History<State> {
  /** What made the present state, and when. */
  private latest?: { gesture: unknown; at: number };

  constructor(
    private states: State[],
    private index = states.length - 1,
  ) {}

  get present(): State {
    return this.states[this.index];
  }

  canMove(by: -1 | 1): boolean {
    return this.index + by >= 0 && this.index + by < this.states.length;
  }

  move(by: -1 | 1): void {
    if (this.canMove(by)) this.index += by;
    this.latest = undefined;
  }

  /** Changes that follow each other closely with the same `gesture`, such as typing in one field, are one step. */
  record(state: State, gesture?: unknown, now = performance.now()): void {
    if (state === this.present) return;
    const { latest, present } = this;
    this.latest = gesture === undefined ? undefined : { gesture, at: now };
    if (latest && latest.gesture === gesture && now - latest.at < GESTURE_PAUSE_MS) {
      this.amend(state);
      return;
    }
    this.states = [...this.states, ...(this.canMove(1) ? [present] : []), state].slice(-MAX_STEPS);
    this.index = this.states.length - 1;
  }

  /** Replaces the present state with no step. */
  amend(state: State): void {
    this.states[this.index] = state;
  }

  rewrite(change: (state: State) => State): void {
    this.states = this.states.map(change);
  }

  /** As JSON: the present state, and as many of its neighbours as fit in `maxLength` characters. */
  serialize(maxLength: number): string {
    const kept = [JSON.stringify(this.present)];
    let room = maxLength - kept[0].length;
    const gather = (states: State[]) => {
      const texts: string[] = [];
      for (const state of states) {
        const text = JSON.stringify(state);
        if (text.length >= room) break;
        room -= text.length + 1;
        texts.push(text);
      }
      return texts;
    };
    const future = gather(this.states.slice(this.index + 1));
    const past = gather(this.states.slice(0, this.index).reverse()).reverse();
    return `{"index":${past.length},"states":[${[...past, ...kept, ...future]}]}`;
  }

  static parse<State>(json: string, read: (state: unknown) => State): History<State> {
    const { states, index } = JSON.parse(json);
    return new History(states.map(read), index);
  }
}
