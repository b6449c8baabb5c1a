import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Tone } from "./fates.js";

export function Card({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside && <div class="aside">{aside}</div>}
      </header>
      {children}
    </section>
  );
}

/** Text that a caller chose: kept to its line, and unable to turn the text around it. */
export function Name({ text }: { text: string }) {
  return (
    <bdi class="name" title={text}>
      {text}
    </bdi>
  );
}

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** It only draws a figure that is also given in words. */
export function Bar({ share, tone }: { share: number; tone: Tone }) {
  return (
    <div class={`bar ${tone}`} aria-hidden="true">
      <div style={{ width: `${100 * Math.min(1, share)}%` }} />
    </div>
  );
}

export interface RankedRow {
  readonly name: string;
  readonly figure: string;
  readonly share: number;
  readonly tone: Tone;
}

export function Ranking({ rows, empty }: { rows: readonly RankedRow[]; empty: string }) {
  if (rows.length === 0) return <p class="empty">{empty}</p>;
  return (
    <ul class="ranking">
      {rows.map(({ name, figure, share, tone }) => (
        <li key={name}>
          <Name text={name} />
          <span class="figure">{figure}</span>
          <Bar share={share} tone={tone} />
        </li>
      ))}
    </ul>
  );
}

interface ChoiceProps<Value extends string> {
  readonly label: string;
  readonly values: readonly Value[];
  readonly chosen: string;
  onChoose(value: NoInfer<Value>): void;
}

export function Choice<Value extends string>({ label, values, chosen, onChoose }: ChoiceProps<Value>) {
  return (
    <fieldset class="choice" aria-label={label}>
      {values.map((value) => (
        <button key={value} type="button" aria-pressed={value === chosen} onClick={() => onChoose(value)}>
          {value.charAt(0).toUpperCase() + value.slice(1)}
        </button>
      ))}
    </fieldset>
  );
}

/** Over plain HTTP a page has no clipboard, so there the text is only selected. */
export function Copyable({ label, text }: { label: string; text: string }) {
  const block = useRef<HTMLPreElement>(null);
  const [result, setResult] = useState<string | undefined>(undefined);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setResult("Copied");
    } catch {
      if (block.current) getSelection()?.selectAllChildren(block.current);
      setResult("Selected, for you to copy");
    }
  };
  return (
    <div class="copyable">
      <pre ref={block}>{text}</pre>
      <button type="button" onClick={copy} onBlur={() => setResult(undefined)}>
        {result ?? label}
      </button>
    </div>
  );
}
