import type { ChangeState } from "./change";
import { personOf, type Handover, type Person, type SignIn, type Tie } from "./person";

type Party = Person & { signIn?: SignIn | null };
type Parties = Pick<ChangeState, "signIn" | "onBehalfOf" | "authors" | "breakGlass" | "amendments"> & {
  requester: Person;
  approvals: { approver: Person; signIn?: SignIn }[];
  /** The accounts of those parties whose sign-in the change does not hold. */
  accounts?: Party[];
};

const recentMs = 30 * 86_400_000;
const isRecent = (at: string, now: Date): boolean => now.getTime() - Date.parse(at) < recentMs;
const isRecentReset = ({ how, at }: Handover, now: Date): boolean => how === "reset" && isRecent(at, now);
const dayOf = (at: string): string => at.slice(0, 10);

const verbs = { invited: "invited", reset: "reset the password of", token: "made the token of" };

/** The handovers of an account whose secret `admin` has just seen. Whoever could be behind the admin saw it too. */
export function handedOver(how: Handover["how"], admin: Party, to: string, now = new Date()): Handover[] {
  const earlier = admin.signIn?.handovers.filter(({ by }) => by.id !== admin.id) ?? [];
  return [{ how, by: personOf(admin), to, at: now.toISOString() }, ...earlier];
}

/** A reset does not end earlier ties: its link goes to whoever has held the account, and that may be who invited it. */
export function withEarlier(handovers: Handover[], earlier: Handover[]): Handover[] {
  const isRepeated = ({ how, by, to }: Handover): boolean =>
    handovers.some((one) => one.how === how && one.by.id === by.id && one.to === to);
  return [...handovers, ...earlier.filter((one) => !isRepeated(one))];
}

/** The party, then everyone who could be behind their sign-in. */
function holdersOf(party: Party): Person[] {
  return [party, ...(party.signIn?.handovers.map(({ by }) => by) ?? [])];
}

/**
 * The handovers that lead to both parties from the nearest person who could be behind them. An admin who is neither of
 * them counts only after a recent reset: inviting people and making tokens is how every team is set up.
 */
function pathBetween(one: Party, other: Party, now: Date): Handover[] {
  const others = holdersOf(other);
  const paths = holdersOf(one).flatMap((holder, near) => {
    // A commit's author is known only by an email.
    const far = others.findIndex(({ id, email }) => id === holder.id || email === holder.email);
    if (far < 0) return [];
    const path = [...(one.signIn?.handovers.slice(0, near) ?? []), ...(other.signIn?.handovers.slice(0, far) ?? [])];
    return [{ path, isDirect: near === 0 || far === 0 }];
  });
  const nearest = paths[0]?.path ?? [];
  if (nearest.some((handover) => isRecentReset(handover, now))) return nearest;
  return paths.find(({ isDirect }) => isDirect)?.path ?? [];
}

export function distinctTies(ties: Tie[]): Tie[] {
  return [...new Map(ties.map((tie) => [tie.message, tie])).values()];
}

/** Why someone who approves a change, breaks the glass or reviews that could be the same person as another party. None of it is proof. */
export function tiesOf(change: Parties, reviewer: Party, now: Date): Tie[] {
  const { requester, signIn, onBehalfOf, breakGlass } = change;
  const parties: Party[] = [
    { ...requester, signIn },
    ...(onBehalfOf ? [onBehalfOf] : []),
    ...change.amendments.flatMap(({ by, signIn, onBehalfOf }) => [{ ...by, signIn }, onBehalfOf ?? []].flat()),
    ...(breakGlass ? [{ ...breakGlass.by, signIn: breakGlass.signIn }] : []),
    ...change.authors.map((email) => ({ id: email, name: email, email })),
    ...change.approvals.map(({ approver, signIn }) => ({ ...approver, signIn })),
    ...(change.accounts ?? []),
  ].filter(({ id }) => id !== reviewer.id);
  const handovers = parties
    .flatMap((party) => pathBetween(reviewer, party, now))
    .map((handover): Tie => ({
      severity: isRecentReset(handover, now) ? "warning" : "info",
      message: `${handover.by.name} ${verbs[handover.how]} ${handover.to} on ${dayOf(handover.at)}.`,
    }));
  const links = [reviewer, ...parties].flatMap(({ name, signIn }): Tie[] => {
    if (!signIn?.linkedAt || !isRecent(signIn.linkedAt, now)) return [];
    const message = `The account of ${name} was linked to single sign-on, by its email, on ${dayOf(signIn.linkedAt)}.`;
    return [{ severity: "warning", message }];
  });
  return distinctTies([...handovers, ...links]);
}
