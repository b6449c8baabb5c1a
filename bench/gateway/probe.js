// Loaded ahead of each gateway. It keeps the gateway on loopback, and tells the harness its port and what it has used.
import { Server } from "node:net";

const { listen } = Server.prototype;
Server.prototype.listen = function (...given) {
  const options = typeof given[0] === "object" ? given[0] : {};
  this.once("listening", () => process.send({ port: this.address().port }));
  const onListening = given.find((argument) => typeof argument === "function");
  return listen.call(this, { backlog: 8192, ...options, host: "127.0.0.1", port: 0 }, onListening);
};

process.on("message", () => {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  process.send({ cpuUs: userCPUTime + systemCPUTime, peakBytes: 1024 * maxRSS });
});
process.on("disconnect", () => process.exit());
