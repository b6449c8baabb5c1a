import type { OutcomeName } from "../state.js";
import { type Address, goTo } from "../use-address.js";

const TEXT_FIELDS = { tenant: "Tenant", tag: "Tag", model: "Model", target: "Target" };
const HINTS: Record<string, string> = { tag: "name=value", target: "provider/model" };
const TIME_FIELDS = { from: "From", to: "To" };
const OUTCOMES: Record<OutcomeName, string> = {
  ok: "Answered",
  rescued: "Rescued",
  unanswered: "Unanswered",
  failed: "Failed",
  refused: "Refused",
  aborted: "Abandoned",
};

/** The address has times in UTC, so that it means the same to everyone. The form has them in the reader's zone. */
function localTime(iso = ""): string {
  const time = new Date(iso);
  if (Number.isNaN(time.getTime())) return "";
  return new Date(time.getTime() - 60_000 * time.getTimezoneOffset()).toISOString().slice(0, 16);
}

function submit(event: SubmitEvent): void {
  event.preventDefault();
  const given = [...new FormData(event.currentTarget as HTMLFormElement)].map(([name, entry]) => {
    const value = String(entry).trim();
    return [name, value && name in TIME_FIELDS ? new Date(value).toISOString() : value];
  });
  goTo({ search: Object.fromEntries(given) });
}

export function CallSearch({ search }: Pick<Address, "search">) {
  const isFiltered = Object.keys({ ...TEXT_FIELDS, ...TIME_FIELDS }).some((name) => search[name]);
  return (
    <div class="search">
      <form onSubmit={submit}>
        <input name="id" aria-label="Call id" placeholder="Call id" defaultValue={search.id} spellcheck={false} />
        <button type="submit">Find</button>
        {Object.values(search).some(Boolean) && (
          <button type="button" onClick={() => goTo({ search: {} })}>
            Clear
          </button>
        )}
      </form>
      <Filters search={search} isOpen={isFiltered} />
    </div>
  );
}

function Filters({ search, isOpen }: Pick<Address, "search"> & { isOpen: boolean }) {
  return (
    <details open={isOpen || undefined}>
      <summary>Filters</summary>
      <form class="filters" onSubmit={submit}>
        {Object.entries(TEXT_FIELDS).map(([name, label]) => (
          <label key={name}>
            {label}
            <input name={name} placeholder={HINTS[name]} defaultValue={search[name]} autocapitalize="off" />
          </label>
        ))}
        <label>
          Outcome
          <select name="outcome">
            {Object.entries({ "": "Any", ...OUTCOMES }).map(([value, label]) => (
              <option key={value} value={value} selected={value === (search.outcome ?? "")}>
                {label}
              </option>
            ))}
          </select>
        </label>
        {Object.entries(TIME_FIELDS).map(([name, label]) => (
          <label key={name}>
            {label}
            <input name={name} type="datetime-local" defaultValue={localTime(search[name])} />
          </label>
        ))}
        <button type="submit">Apply</button>
      </form>
    </details>
  );
}
