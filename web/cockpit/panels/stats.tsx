import type { Stat, Stats, StatsPanel } from "../../sdk/index.ts";
import { useLatest } from "../common/channel.ts";
import { NoData } from "../common/no-data.tsx";

export function StatsList({ panel }: { panel: StatsPanel }) {
  const frame = useLatest<Stats>(panel.channel);
  if (!frame) return <NoData channel={panel.channel} encoding="stats.json.v1" />;
  return (
    <dl className="stats">
      {Object.entries(frame.value).map(([label, stat]) => (
        <div key={label}>
          <dt>{label}</dt>
          <Reading label={label} stat={stat} />
        </div>
      ))}
    </dl>
  );
}

function Reading({ label, stat }: { label: string; stat: Stat }) {
  if (typeof stat !== "object" || stat === null) return <dd>{words(stat)}</dd>;
  const { value, unit, min, max } = stat;
  return (
    <dd>
      {words(value)} <small>{unit}</small>
      {max !== undefined && Number.isFinite(value) && <meter aria-label={label} {...{ value, min, max }} />}
    </dd>
  );
}

function words(value: unknown): string {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (typeof value !== "number") return String(value);
  // Two decimals, unless a small value needs more to show its first digits.
  return String(Number(Math.abs(value) < 1 ? value.toPrecision(3) : value.toFixed(2)));
}
