import type { Finding } from "@/lib/plan/finding";

export type FieldErrors = Partial<Record<string, string>>;

/** The first message for each field, from findings whose paths are such as `name`, `groups.0` or `intent.name`. */
export function errorsByField(findings: Finding[] = []): FieldErrors {
  const errors: FieldErrors = {};
  for (const { path, message } of findings) {
    const field = path?.replace(/^intent\./, "").split(".")[0];
    if (field) errors[field] ??= message;
  }
  return errors;
}

export function focusFirstError(form: HTMLFormElement): void {
  // The errors are not on the page until React has rendered them.
  requestAnimationFrame(() => form.querySelector<HTMLElement>("[aria-invalid=true]")?.focus());
}
