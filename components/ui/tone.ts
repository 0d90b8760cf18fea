export type Tone = "neutral" | "accent" | "good" | "warn" | "bad";

export const toneText: Record<Tone, string> = {
  neutral: "text-muted",
  accent: "text-accent",
  good: "text-good",
  warn: "text-warn",
  bad: "text-bad",
};

export const toneSurface: Record<Tone, string> = {
  neutral: "border-line bg-sunken",
  accent: "border-accent/25 bg-accent-soft",
  good: "border-good/25 bg-good-soft",
  warn: "border-warn/25 bg-warn-soft",
  bad: "border-bad/25 bg-bad-soft",
};
