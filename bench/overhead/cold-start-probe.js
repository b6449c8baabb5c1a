const startedAt = process.hrtime.bigint();
const cpuBefore = process.cpuUsage();

const { createStormjib } = await import("../../dist/index.js");
createStormjib();

const { user, system } = process.cpuUsage(cpuBefore);
const elapsedMs = Number(process.hrtime.bigint() - startedAt) / 1e6;
console.log(JSON.stringify({ elapsedMs, cpuMs: (user + system) / 1000 }));
