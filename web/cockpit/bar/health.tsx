import "./health.css";
import { BatteryCharging, BatteryFull, BatteryLow, BatteryMedium, BatteryWarning } from "lucide-react";
import { type Battery, HealthLevel } from "../../sdk/index.ts";
import { Badge } from "../common/badge.tsx";
import { useRobot, useValue } from "../common/hooks.ts";
import { describeLevel } from "../common/levels.ts";

/** The worst diagnostic and the battery, as the robot sums them up. It opens the diagnostics. */
export function HealthButton({ open, onToggle }: { open: boolean; onToggle(): void }) {
  const { worst, battery } = useValue(useRobot().health) ?? {};
  if (!worst && !battery) return null;
  const level = worst && describeLevel(worst.level);
  const words = [
    worst && `Diagnostics: ${[level?.word, worst.name, worst.message].filter(Boolean).join(", ")}`,
    battery && `Battery: ${[chargeOf(battery), noteOf(battery)].filter(Boolean).join(", ")}`,
  ];
  const label = words.filter(Boolean).join(". ");
  return (
    <button
      type="button"
      className="vitals quiet-button"
      aria-label={label}
      title={label}
      aria-pressed={open}
      onClick={onToggle}
    >
      {level && <Badge tone={level.tone}>{level.word}</Badge>}
      {battery && <Charge battery={battery} />}
    </button>
  );
}

export function Charge({ battery }: { battery: Battery }) {
  const Icon = iconOf(battery);
  return (
    <span className={`charge ${describeLevel(battery.level).tone}`}>
      <Icon />
      {chargeOf(battery)}
      {battery.level > HealthLevel.OK && <small>{battery.level === HealthLevel.STALE ? "old" : "low"}</small>}
    </span>
  );
}

function iconOf({ charging, level, percent = 50 }: Battery) {
  if (charging) return BatteryCharging;
  if (level > HealthLevel.WARNING) return BatteryWarning;
  if (level === HealthLevel.WARNING) return BatteryLow;
  return percent > 66 ? BatteryFull : BatteryMedium;
}

function chargeOf({ percent, volts }: Battery): string {
  return percent === undefined ? `${volts?.toFixed(1)} V` : `${percent}%`;
}

function noteOf({ level, charging }: Battery): string | false {
  if (level === HealthLevel.STALE) return "no longer reported";
  return charging ? "charging" : level > HealthLevel.OK && "low";
}
