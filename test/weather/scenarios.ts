import { run } from "./run.js";

const STATUS = (status, more) => ({ fault: "status", status, ...more });
const quantile = (calls, share) =>
  calls.map(({ tookMs }) => tookMs / 1000).sort((a, b) => a - b)[Math.ceil(share * calls.length) - 1];
const lostOf = (calls) => calls.filter(({ isRight, poison }) => !isRight && !poison).length;

/**
 * Named weathers, each with figures that must stay at or under a bound: `measure` gives `{ figure: [value, bound] }`.
 * `perSecond` is the rate of calls, and `pace` multiplies the usual 2 to 4 s of an answer, and every time with it.
 */
export function scenarios({ seed = 1, sdk = "anthropic", perSecond = 2, pace = 1 } = {}) {
  const base = { seed, sdk, answers: { seconds: 2 * pace, spread: 2 }, pool: [{}] };
  const steady = (seconds, more) => ({ calls: Math.round(seconds * perSecond), perSecond: perSecond / pace, ...more });
  const [from, to, back] = [120 * pace, 420 * pace, 510 * pace];
  const backup = { api: "openai" };
  const noneLost = ({ lost }) => ({ lost: [lost, 0] });
  const scenario = (name, weather, measure = noneLost) => ({
    name,
    weather: { ...base, ...weather },
    async measure(watch) {
      return measure(await run(this.weather, { watch }), this.weather);
    },
  });

  const quiet = (name, spell, streamed, measure) =>
    scenario(
      name,
      { traffic: [steady(540, { streamed })], pool: [{ spells: [{ ...spell, from, to }] }], backup },
      (result) => {
        const ill = result.calls.filter(({ at }) => at >= 1000 * from && at < 1000 * to);
        const stayed = result.requests.filter(({ name, call }) => name === "backup" && call.at >= 1000 * back);
        return { lost: [lostOf(ill), 0], "still on the backup": [stayed.length, 0], ...measure?.(ill) };
      },
    );
  const prompt = (ill) => ({ median: [quantile(ill, 0.5), 4 * pace], slowest: [quantile(ill, 1), 30 * pace] });
  const mostlyPrompt = (ill) => ({ p90: [quantile(ill, 0.9), 8 * pace] });

  const well = (name, weather, share = 0.03) =>
    scenario(name, { traffic: [steady(420)], backup, ...weather }, ({ calls, requests, lost }) => {
      const asked = requests.filter(({ name }) => name === "backup").length;
      return {
        lost: [lost, 0],
        "asked of the backup": [asked, Math.max(3, share * calls.length)],
        extra: [requests.length - calls.length, Math.max(3, (share + 0.005) * calls.length)],
      };
    });
  const long = (more) => ({ answers: { ...base.answers, long: { seconds: 60 * pace, ...more } } });
  const aThirdRefused = { traffic: [steady(420, { poison: 400, poisonShare: 1 / 3 })] };

  const poisoned = (name, more) =>
    scenario(
      name,
      { traffic: [steady(60), { calls: 100, from: 10 * pace, poison: 500 }], ...more },
      ({ calls, lost }) => ({
        lost: [lost, 0],
        slowest: [
          quantile(
            calls.filter(({ poison }) => !poison),
            1,
          ),
          6 + 4 * pace,
        ],
      }),
    );
  const shedding = (share, ofAlone) =>
    scenario(
      `${100 * share}% of requests get 529`,
      { traffic: [{ calls: 600, perSecond: 2.5 * perSecond }], pool: [{ spells: [STATUS(529, { share })] }] },
      async ({ lost }, weather) => ({ lost: [lost, ofAlone * (await run(weather, { alone: true })).lost] }),
    );
  const lateHeaders = { spells: [{ fault: "lateHeaders", seconds: 75 }] };
  const tenStreams = { traffic: [{ calls: 10, perSecond, streamed: 1 }], pool: [lateHeaders] };
  const limited = (perMinute, burst, headers) => [{ limit: { perMinute, burst, headers, retryAfter: true } }];

  return [
    scenario("one 503 asks for an hour", {
      traffic: [steady(150)],
      pool: [{ spells: [STATUS(503, { retryAfter: 3600, from: 10 * pace - 0.001, to: 10 * pace + 0.001 })] }],
    }),
    scenario("one 429 asks for an hour", {
      traffic: [steady(150)],
      pool: [{ spells: [STATUS(429, { retryAfter: 3600, from: 10 * pace - 0.001, to: 10 * pace + 0.001 })] }],
    }),
    ...[0.2, 0.5].map((share) =>
      scenario(`${100 * share}% of requests get a stray 429 that asks for 20 s`, {
        seed: seed + 1,
        traffic: [{ calls: 112, perSecond: 8 }],
        answers: { seconds: 0.4 },
        pool: [{ spells: [STATUS(429, { retryAfter: 20, share, to: 250 })] }],
      }),
    ),
    scenario("an outage of three minutes begins with hangs", {
      traffic: [{ calls: 20, perSecond: 10 }],
      pool: [
        {
          spells: [
            { fault: "hang", from: 1.5, to: 4 },
            { fault: "reset", to: 180 },
          ],
        },
      ],
    }),
    scenario("an outage begins with hangs, and long answers time out at the backup", {
      traffic: [{ calls: 60, perSecond: 50 }],
      answers: { seconds: 0.25, spread: 4, long: { share: 0.3, seconds: 210 } },
      pool: [{ spells: [{ fault: "hang", to: 180 }] }],
      backup: { slowness: 3 },
    }),
    poisoned("100 requests always get 500"),
    poisoned("100 requests always get 500, with a backup", { backup }),
    shedding(0.8, 0.5),
    shedding(0.9, 1),
    scenario("headers take 75 s, and the backup is down", { ...tenStreams, backup: { spells: [STATUS(503)] } }),
    scenario("headers take 75 s at both", { ...tenStreams, backup: lateHeaders }),
    scenario("a pool member is a proxy's 404 page", {
      traffic: [steady(300)],
      pool: [{ spells: [{ fault: "proxy" }] }, {}, {}],
    }),
    scenario("300 answers of 90 s at 50 a minute", {
      traffic: [{ calls: 300 }],
      answers: { seconds: 90 },
      pool: limited(50, 50),
    }),
    scenario(
      "one tenant queues 500 calls",
      {
        traffic: [
          { calls: 500, tenant: "bulk" },
          { calls: 15, perSecond: 0.1, from: 1, tenant: "chat" },
        ],
        pool: limited(150, 5, seed % 2 === 1),
      },
      ({ calls, lost }) => ({ lost: [lost, 0], "the other's slowest": [quantile(calls.slice(500), 1), 6 + 4 * pace] }),
    ),
    ...[false, true].map((headers) =>
      scenario(
        `a limit ${headers ? "in" : "with no"} headers is lifted after a minute`,
        {
          traffic: [{ calls: 240 * perSecond, perSecond }],
          pool: [{ limit: { perMinute: 12, burst: 2, headers, to: 60 } }],
        },
        async ({ calls, lost }, weather) => ({
          lost: [lost, (await run(weather, { alone: true })).lost / 2],
          "slowest from two minutes later": [
            quantile(
              calls.filter(({ at }) => at > 180_000),
              1,
            ),
            6 + 4 * pace,
          ],
        }),
      ),
    ),
    quiet("hangs", { fault: "hang" }, 0, prompt),
    quiet("hangs, with some calls streamed", { fault: "hang" }, 0.5, prompt),
    quiet("opens streams, then is silent", { fault: "silent" }, 1, prompt),
    quiet("opens streams, then only pings", { fault: "pings" }, 1, prompt),
    quiet("is ten times slower", { fault: "slow" }, 0, mostlyPrompt),
    quiet("streams ten times slower", { fault: "slow" }, 1, mostlyPrompt),
    quiet("streams at a twenty-fifth of its pace", { fault: "drip" }, 1, mostlyPrompt),
    quiet("gives 30% empty answers", { fault: "empty", share: 0.3 }, 0.5),
    quiet("refuses every request", { fault: "refuse" }, 0, (ill) => ({ lost: [lostOf(ill), 12] })),
    scenario("is silent from the first call", {
      traffic: [steady(300, { streamed: 0.5 })],
      pool: [{ spells: [{ fault: "silent" }] }],
      backup,
    }),
    well("a tenth of prompts are long", long({ share: 0.1 })),
    well("all prompts become long", long({ share: 1, from })),
    well("3% of attempts are slow", { pool: [{ spells: [{ fault: "slow", factor: 20, share: 0.03 }] }] }),
    well("a third of requests are bad", aThirdRefused, 0.05),
    well(
      "a third of requests are bad, but not to the backup",
      { ...aThirdRefused, backup: { takesPoison: true } },
      0.05,
    ),
  ];
}
