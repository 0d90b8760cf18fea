/** Why single sign-on let nobody in. The address carries only the code, so no link can put its own words on the page. */
export const ssoRefusals = {
  "not-configured": "Single sign-on is not set up here.",
  unreachable: "The sign-in provider does not answer. Try again in a moment, and tell an operator if it lasts.",
  misconfigured:
    "Single sign-on failed, and may be set up wrongly. An operator can find the cause in Countersign's log.",
  expired: "That sign-in took too long, or was started in another tab or browser. Try again.",
  denied: "The sign-in was cancelled, or the provider does not allow you to use Countersign.",
  "no-email": "The provider gave no email address for you, and Countersign needs one.",
  "unverified-email": "The provider has not verified your email address. Verify it there, then try again.",
  "email-taken": "Your email address belongs to another account here. Ask an admin to unlink it.",
  "no-access": "No grant names you or any of your groups. Ask an admin for access.",
  disabled: "This account is disabled. Ask an admin.",
  "rate-limited": "There were too many attempts. Wait a minute and try again.",
} as const;

export type SsoRefusal = keyof typeof ssoRefusals;

export function describeSsoRefusal(code: unknown): string | undefined {
  return Object.entries(ssoRefusals).find(([known]) => known === code)?.[1];
}
