import { HISTORY_LENGTH } from "../accounting.js";
import { FORMAT } from "../backend.js";
import { OTHER, TAG_LIMITS } from "../tag-limits.js";

/** How long Redis keeps an owner's last batch number, and its holds that were charged as lost. */
const RETENTION_SECONDS = 7 * 24 * 3600;

/**
 * `Backend.commit`, with the rules of accounting.ts. It takes the format's key, then the owner, the batch's number, the
 * lease in milliseconds and the operations of operations.ts. It gives the store's format, then `[kind, ceilingIndex, spent,
 * reserved]` for each `reserve` operation. Amounts come and go as text, because Lua would round them to 14 digits.
 */
export const COMMIT_SCRIPT = `
local prefix = string.sub(KEYS[1], 1, -#'format' - 1)
local owner, batch, leaseMs, operations = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), cjson.decode(ARGV[4])
local leases, history = prefix .. 'leases', prefix .. 'history'

local format = redis.call('GET', KEYS[1]) or '${FORMAT}'
if format ~= '${FORMAT}' then return { format } end
-- A server that is full or read-only refuses this first write, and so the whole batch.
redis.call('SET', KEYS[1], format)

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- Each sum is read once and written once, however many operations use it.
local sums = {}
local function sum(key, field)
  sums[key] = sums[key] or {}
  if not sums[key][field] then
    local stored = tonumber(redis.call('HGET', prefix .. key, field)) or 0
    sums[key][field] = { stored = stored, value = stored }
  end
  return sums[key][field]
end
local function add(key, field, amount)
  local entry = sum(key, field)
  entry.value = entry.value + amount
end
local function text(number) return string.format('%.0f', number) end

local function addToBalances(entry, column, sign)
  for _, period in ipairs({ entry.day, string.sub(entry.day, 1, 7), 'total' }) do
    add('balances:' .. period, column .. ' *', sign * entry.nanos)
    add('balances:' .. period, column .. ' ' .. entry.tenant, sign * entry.nanos)
  end
end

-- As in tag-limits.ts. Gives the tags as JSON.
local function boundedTags(entry)
  local key = 'tag-groups:' .. entry.day
  local function admits(group, member, most)
    local known, size = sum(key, group .. ' ' .. member), sum(key, group)
    if known.value == 0 and size.value < most then known.value, size.value = 1, size.value + 1 end
    return known.value == 1
  end
  for _, tag in ipairs(entry.tags) do
    if not admits('names', tag[1], ${TAG_LIMITS.names}) then return 'null' end
  end
  local kept = {}
  for index, tag in ipairs(entry.tags) do
    kept[index] = tag[1] .. ':' .. (admits('values:' .. tag[1], tag[2], ${TAG_LIMITS.values}) and tag[2] or '"${OTHER}"')
  end
  local tags = '{' .. table.concat(kept, ',') .. '}'
  return admits('rows', entry.row .. tags, ${TAG_LIMITS.rows}) and tags or 'null'
end

local days = {}
local function applyCharge(entry, sign)
  addToBalances(entry, 'spent', sign)
  for column, amount in pairs(entry.sums) do add('totals:' .. entry.day, column .. ' ' .. entry.row, sign * amount) end
  if entry.tags then
    local row = '[' .. entry.row .. ',' .. boundedTags(entry) .. ']'
    for column, amount in pairs(entry.sums) do add('tagged:' .. entry.day, column .. ' ' .. row, sign * amount) end
  end
  days[entry.day] = true
  if sign > 0 then redis.call('LPUSH', history, entry.record) else redis.call('LREM', history, 1, entry.record) end
end

local function take(key, id)
  local stored = redis.call('HGET', key, id)
  if not stored then return nil end
  redis.call('HDEL', key, id)
  return cjson.decode(stored)
end

local function chargeExpiredHolds(dead)
  local holds, lost = prefix .. 'holds:' .. dead, prefix .. 'lost:' .. dead
  for _, stored in ipairs(redis.call('HVALS', holds)) do
    local hold = cjson.decode(stored)
    addToBalances(hold, 'reserved', -1)
    local charge = hold.ifLost or hold
    if charge.nanos ~= '0' then
      applyCharge(charge, 1)
      redis.call('HSET', lost, hold.id, cjson.encode(charge))
    end
  end
  redis.call('EXPIRE', lost, ${RETENTION_SECONDS})
  redis.call('DEL', holds)
  redis.call('ZREM', leases, dead)
end

local holds, lost = prefix .. 'holds:' .. owner, prefix .. 'lost:' .. owner

local function reserve(holds, hold, ceilings)
  local wait
  for index, ceiling in ipairs(ceilings) do
    local spent = sum('balances:' .. ceiling.period, 'spent ' .. ceiling.tenant).value
    local reserved = sum('balances:' .. ceiling.period, 'reserved ' .. ceiling.tenant).value
    local room = ceiling.nanos - spent - hold.nanos
    if room < 0 then return { 'over', index - 1, text(spent), text(reserved) } end
    if room < reserved then wait = wait or { 'wait', index - 1, text(spent), text(reserved) } end
  end
  if wait then return wait end
  addToBalances(hold, 'reserved', 1)
  redis.call('HSET', holds, hold.id, cjson.encode(hold))
  return { 'held' }
end

local function settle(id, charge)
  local hold = take(holds, id)
  if hold then
    addToBalances(hold, 'reserved', -1)
  else
    local chargedAsLost = take(lost, id)
    if chargedAsLost then applyCharge(chargedAsLost, -1) end
  end
  if charge then applyCharge(charge, 1) end
end

-- A lasting hold is an owner of its own, whose lease is never renewed. A copy stays in 'unsettled' until it is settled.
local unsettled = prefix .. 'unsettled'

local function reserveLasting(hold, ceilings, lastsUntil)
  if redis.call('HEXISTS', unsettled, hold.id) == 1 then return { 'held' } end
  local admission = reserve(prefix .. 'holds:' .. hold.id, hold, ceilings)
  if admission[1] == 'held' then
    redis.call('HSET', unsettled, hold.id, cjson.encode(hold))
    redis.call('ZADD', leases, lastsUntil, hold.id)
  end
  return admission
end

local function settleLasting(id, charge)
  local hold = take(unsettled, id)
  if not hold then return end
  if take(prefix .. 'holds:' .. id, id) then addToBalances(hold, 'reserved', -1) else applyCharge(hold, -1) end
  redis.call('ZREM', leases, id)
  if charge then applyCharge(charge, 1) end
end

for _, dead in ipairs(redis.call('ZRANGEBYSCORE', leases, '-inf', text(now))) do
  if dead ~= owner then chargeExpiredHolds(dead) end
end

local reply = { format }
local applied = prefix .. 'applied:' .. owner
if #operations > 0 and batch > (tonumber(redis.call('GET', applied)) or 0) then
  redis.call('SET', applied, ARGV[2], 'EX', ${RETENTION_SECONDS})
  for _, operation in ipairs(operations) do
    local hold, lastsUntil = operation.hold, operation.lastsUntil
    if hold and lastsUntil then reply[#reply + 1] = reserveLasting(hold, operation.ceilings, lastsUntil)
    elseif hold then reply[#reply + 1] = reserve(holds, hold, operation.ceilings)
    elseif lastsUntil then settleLasting(operation.id, operation.charge)
    else settle(operation.id, operation.charge) end
  end
end

for key, fields in pairs(sums) do
  for field, entry in pairs(fields) do
    if entry.value ~= entry.stored then redis.call('HSET', prefix .. key, field, text(entry.value)) end
  end
end
for day in pairs(days) do redis.call('ZADD', prefix .. 'days', 0, day) end
redis.call('LTRIM', history, 0, ${HISTORY_LENGTH - 1})
if redis.call('EXISTS', holds) == 1 then
  redis.call('ZADD', leases, text(now + leaseMs), owner)
else
  redis.call('ZREM', leases, owner)
end
return reply
`;
