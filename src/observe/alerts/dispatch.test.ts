import { json } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { server } from "../../../test/support/harness.js";
import { VirtualClock } from "../../../test/support/virtual-clock.js";
import { alertRetrying } from "../../instance.js";
import { Dispatch } from "./dispatch.js";

const FIRING = { name: "error_rate", key: "error_rate", status: "firing", message: "Bad.", source: "a:1" };

/** A dispatch on a virtual clock, and a sink that first refuses `refusals` times. */
async function dispatching(refusals = 0) {
  const received = [];
  let left = refusals;
  const { url } = await server(async (request, response) => {
    const body = await json(request);
    const isTaken = left-- <= 0;
    if (isTaken) received.push(body);
    response.writeHead(isTaken ? 202 : 503).end();
  });
  const clock = new VirtualClock();
  const timers = vi.spyOn(clock, "after");
  const dispatch = new Dispatch(clock, () => alertRetrying(clock));
  onTestFinished(() => dispatch.close());
  const backsOff = () => vi.waitFor(() => expect(timers.mock.calls.at(-1)[0]).toBeLessThan(1000), { interval: 5 });
  return { url, received, clock, dispatch, backsOff };
}

test("a resolution does not overtake its alert across a reload", async () => {
  const { url, received, clock, dispatch, backsOff } = await dispatching(1);
  dispatch.configure({ webhook: url });
  dispatch.send(FIRING, false);
  await backsOff();
  dispatch.configure({ webhook: url });
  dispatch.send({ ...FIRING, status: "resolved" }, false);
  clock.advance(1000);
  await dispatch.flush();
  expect(received.map(({ status }) => status)).toEqual(["firing", "resolved"]);
});

test("processes share a PagerDuty incident only for what they have in common", async () => {
  const { url, received, dispatch } = await dispatching();
  dispatch.configure({ pagerduty: { routingKey: "R", url } });
  for (const isShared of [false, true])
    for (const source of ["a:1", "b:1"]) dispatch.send({ ...FIRING, source }, isShared);
  await dispatch.flush();
  const [ownOfA, ownOfB, sharedByA, sharedByB] = received.map((event) => event.dedup_key);
  expect(ownOfA).not.toBe(ownOfB);
  expect(sharedByA).toBe(sharedByB);
});

test("a delivery is retried for five minutes, on timers that keep no process alive", async () => {
  const clock = new VirtualClock();
  const after = clock.after.bind(clock);
  const keepingAlive = new Set();
  clock.after = (ms, sleeper) => {
    const timer = Object.assign(after(ms, sleeper), { unref: () => keepingAlive.delete(timer) });
    keepingAlive.add(timer);
    return timer;
  };
  const triedAt = [];
  const refused = () => {
    triedAt.push(clock.time);
    return Promise.reject(Object.assign(new Error("it answered 503"), { status: 503 }));
  };
  const delivery = alertRetrying(clock)(refused, { signal: new AbortController().signal });
  await Promise.all([expect(delivery).rejects.toThrow("503"), clock.run()]);
  expect(triedAt.at(-1)).toBeGreaterThan(270_000);
  expect(clock.time).toBeLessThanOrEqual(300_000);
  expect(keepingAlive.size).toBe(0);
});
