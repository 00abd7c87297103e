// Who must agree before work starts, and whether they have.

/** What a rule or a tool asks of people. */
export interface Asked {
  /** The requester must say yes. */
  confirm?: boolean;
  /** So many approvers must, each with one of `roles`. By default, any one. */
  approve?: { count?: number; roles?: readonly string[] };
}

export interface Need {
  by: 'requester' | 'approver';
  count: number;
  roles?: readonly string[];
}

/** One person's yes. */
export interface Given {
  userId: string;
  at: number;
  as: Need['by'];
  roles: readonly string[];
}

export const ONE_APPROVER: Need = { by: 'approver', count: 1 };
export const MAX_APPROVERS = 5;

export function needsFrom({ confirm, approve }: Asked): Need[] {
  const needs: Need[] = confirm ? [{ by: 'requester', count: 1 }] : [];
  if (approve)
    needs.push({ by: 'approver', count: approve.count ?? 1, ...(approve.roles && { roles: approve.roles }) });
  return needs;
}

const implies = (one: Need, other: Need) =>
  one.by === other.by &&
  one.count >= other.count &&
  (!other.roles || one.roles?.every((role) => other.roles?.includes(role)) === true);

/** Without those that another implies, and with the requester first. */
export function together(needs: readonly Need[]): Need[] {
  let kept: Need[] = [];
  for (const need of needs) {
    if (!kept.some((each) => implies(each, need))) kept = [...kept.filter((each) => !implies(need, each)), need];
  }
  return kept.sort((a, b) => Number(b.by === 'requester') - Number(a.by === 'requester'));
}

export const fits = (need: Need, { as, roles }: Pick<Given, 'as' | 'roles'>) =>
  need.by === as && (!need.roles || need.roles.some((role) => roles.includes(role)));

/** What is still missing. Each yes fills one place, and moves to another if that makes room for a later one. */
export function unmet(needs: readonly Need[], given: readonly Given[]): Need[] {
  const places = needs.flatMap((need) =>
    Array.from({ length: need.count }, () => ({ need, holder: undefined as Given | undefined })),
  );
  const seat = (person: Given, tried: Set<object>): boolean =>
    places.some((place) => {
      if (tried.has(place) || !fits(place.need, person)) return false;
      tried.add(place);
      if (place.holder && !seat(place.holder, tried)) return false;
      place.holder = person;
      return true;
    });
  for (const person of given) seat(person, new Set());
  return needs
    .map((need) => ({ ...need, count: places.filter((place) => place.need === need && !place.holder).length }))
    .filter(({ count }) => count > 0);
}

export const headcount = (needs: readonly Need[]) => needs.reduce((sum, { count }) => sum + count, 0);
