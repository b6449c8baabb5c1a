/** The smallest weather found, by removing one thing at a time, for which `stillFails` holds. */
export async function shrink(weather, stillFails) {
  for (const smaller of simplerThan(weather)) if (await stillFails(smaller)) return shrink(smaller, stillFails);
  return weather;
}

function* simplerThan(weather) {
  const { traffic, answers, pool, backup } = weather;
  const changes = [
    ...variations(traffic, simplerGroups).map((traffic) => ({ traffic })),
    backup && { backup: undefined },
    pool.length > 1 && { pool: pool.slice(0, 1) },
    ...simplerTargets(pool[0]).map((first) => ({ pool: pool.with(0, first) })),
    ...simplerTargets(backup).map((backup) => ({ backup })),
    (answers.long || answers.spread) && { answers: { seconds: answers.seconds } },
  ];
  for (const change of changes) if (change && change.traffic?.length !== 0) yield { ...weather, ...change };
}

/** The list without each item, and with each made simpler. */
const variations = (list, simpler) => [
  ...list.map((_, index) => list.toSpliced(index, 1)),
  ...list.flatMap((item, index) => simpler(item).map((less) => list.with(index, less))),
];

const simplerGroups = (group) =>
  [group.calls > 4 && { calls: Math.ceil(group.calls / 2) }, group.streamed && { streamed: 0 }]
    .filter(Boolean)
    .map((change) => ({ ...group, ...change }));

const simplerSpells = (spell) => (spell.retryAfter ? [{ ...spell, retryAfter: undefined }] : []);

const simplerTargets = (target) => [
  ...(target?.limit ? [{ ...target, limit: undefined }] : []),
  ...variations(target?.spells ?? [], simplerSpells).map((spells) => ({ ...target, spells })),
];
