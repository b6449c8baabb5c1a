type Listener<Payload> = (payload: Payload) => unknown;

/** For callers with no type checker, whose listener for a mistyped name would silently never run. */
export function checkSubscription(names: readonly string[], name: string, listener: unknown): void {
  if (!names.includes(name)) throw new TypeError(`"${name}" is not an event; the events are ${names.join(", ")}`);
  if (typeof listener !== "function") throw new TypeError(`The listener for "${name}" must be a function`);
}

/** Typed events. A listener that throws or rejects is reported, and harms neither the call nor other listeners. */
export class Emitter<Events> {
  /** Each list is replaced, never changed, so that a listener may unsubscribe while it is being called. */
  readonly #listeners: { [Name in keyof Events]?: readonly Listener<Events[Name]>[] } = {};
  readonly #reported = new WeakSet<object>();

  /** Returns a function that unsubscribes. */
  readonly on = <Name extends keyof Events>(name: Name, listener: Listener<Events[Name]>): (() => void) => {
    const subscription: Listener<Events[Name]> = (payload) => listener(payload);
    this.#listeners[name] = [...(this.#listeners[name] ?? []), subscription];
    return () => {
      this.#listeners[name] = this.#listeners[name]?.filter((other) => other !== subscription) ?? [];
    };
  };

  /** Lets a sender skip building a payload that nobody would read. */
  wants(name: keyof Events): boolean {
    return (this.#listeners[name]?.length ?? 0) > 0;
  }

  emit<Name extends keyof Events>(name: Name, payload: Events[Name]): void {
    for (const listener of this.#listeners[name] ?? []) {
      try {
        const result = listener(payload);
        if (result instanceof Promise) result.catch((error) => this.#report(name, listener, error));
      } catch (error) {
        this.#report(name, listener, error);
      }
    }
  }

  #report(name: keyof Events, listener: object, error: unknown): void {
    if (this.#reported.has(listener)) return;
    this.#reported.add(listener);
    console.warn(`stormjib: a "${String(name)}" listener failed. Its later failures will not be shown.`, error);
  }
}
