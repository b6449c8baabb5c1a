# From the root of a clone: docker build -f examples/gateway/Dockerfile -t stormjib .
FROM node:24-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm run build && npm pack --ignore-scripts --pack-destination /tmp
RUN npm install --global --ignore-scripts --prefix /installed /tmp/stormjib-*.tgz

FROM node:24-slim
COPY --from=build /installed /usr/local
# With no Redis, mount a volume here: it holds the spend and the call log.
RUN install --directory --owner node /data
WORKDIR /data
USER 1000
EXPOSE 8787
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:8787/livez').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["stormjib"]
# Mount the file here. It needs gateway.host: 0.0.0.0, and so gateway.keys.
CMD ["serve", "--config", "/etc/stormjib/stormjib.yaml"]
