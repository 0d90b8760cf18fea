/** Why single sign-on let nobody in. The address carries only the code, so no link can put its own words on the page. */
export const ssoRefusals = {
  "not-configured": "Single sign-on is not set up here.",
  unreachable: "The sign-in provider does not answer. Try again in a moment, and tell an operator if it lasts.",
  misconfigured:
    "Single sign-on failed, and may be set up wrongly. An operator can find the cause in Countersign's log.",
  expired: "That sign-in took too long, or was started in another tab or browser. Try again.",
  denied: "The sign-in was cancelled, or the provider does not allow you to use Countersign.",
  "no-email":
    "The provider gave no email address for you, and Countersign needs one. An operator can check that your profile has one, and that the scope email is asked for. In Entra ID, also add the optional claim email to the ID token.",
  "unverified-email":
    "The provider says that your email address is not verified. Verify it there, then try again. authentik says so of everyone, until an operator gives it an email scope mapping that returns email_verified as True. In Entra ID, the address must be in a verified domain.",
  "unvouched-email":
    "The provider does not say whether your email address is verified. In Entra ID, an operator adds the optional claims email and xms_edov to the ID token. Elsewhere, if people cannot choose their own address, they set signIn.oidc.assumeEmailVerified.",
  "too-many-groups":
    'The provider left your groups out, as Entra ID does when there are more than 200. An operator can set the app\'s groups claim to "Groups assigned to the application", or assign app roles and set signIn.oidc.groupsClaim to roles.',
  "email-taken": "Your email address belongs to another account here. Ask an admin to unlink it.",
  "no-access": "No grant names you or any of your groups. Ask an admin for access.",
  disabled: "This account is disabled. Ask an admin.",
  "rate-limited": "There were too many attempts. Wait a minute and try again.",
} as const;

export type SsoRefusal = keyof typeof ssoRefusals;

export function describeSsoRefusal(code: unknown): string | undefined {
  return Object.entries(ssoRefusals).find(([known]) => known === code)?.[1];
}
