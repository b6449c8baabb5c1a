export interface Abortable {
  abort(reason: unknown): void;
}

/** All the calls that follow one signal. They share a listener, because adding many to one signal is quadratic. */
class Followers extends Set<Abortable> {
  handleEvent({ target }: Event): void {
    // Newest first: a running call that ended earlier would hand its slot to one that is about to be aborted.
    for (const follower of [...this].reverse()) follower.abort((target as AbortSignal).reason);
  }
}

const followersOf = new WeakMap<AbortSignal, Followers>();

export function follow(signal: AbortSignal, follower: Abortable): void {
  let followers = followersOf.get(signal);
  if (!followers) {
    followers = new Followers();
    followersOf.set(signal, followers);
  }
  if (followers.size === 0) signal.addEventListener("abort", followers);
  followers.add(follower);
}

export function unfollow(signal: AbortSignal, follower: Abortable): void {
  const followers = followersOf.get(signal);
  if (followers?.delete(follower) && followers.size === 0) signal.removeEventListener("abort", followers);
}
