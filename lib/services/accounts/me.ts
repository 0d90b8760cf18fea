import type { Config } from "@/lib/config/schema";
import type { Caller } from "@/lib/services/app";
import type { Me, SettingsView, SignInMethods } from "@/lib/wire/accounts";
import { isOperator } from "@/lib/workflow/grants";

export function describeMe({ actor }: Caller): Me {
  // A grant may name other people too, and that is not this person's business.
  const grants = actor.grants.map((grant) => ({
    ...grant,
    users: grant.users.filter((email) => email === actor.email),
    groups: grant.groups.filter((group) => actor.groups.includes(group)),
  }));
  return { ...actor, grants, isOperator: isOperator(actor) };
}

export function signInMethods({ signIn }: Config): SignInMethods {
  return { passwords: signIn.passwords, sso: signIn.oidc?.name };
}

export function describeSettings(caller: Caller): SettingsView {
  const { grants, policy } = caller.config();
  const lists = { rules: [], guardrails: [], blockers: [], freezes: [], breakGlass: [] };
  if (!isOperator(caller.actor)) return { grants: describeMe(caller).grants, policy: { ...policy, ...lists } };
  const { error, isSettling } = caller.configSource;
  return {
    grants,
    policy,
    config: { file: caller.settings.configFile ?? null, error: error(), isSettling: isSettling() },
  };
}
