import { inForce } from './rules.ts';

/** Whatever a rule asked people about had their yes when it started. Each is taken from the request that stored it. */
export function* checkPeople({ operations, ruleChanges }) {
  for (const { id, exchange, begun, started, commits } of operations.values()) {
    if (!started) continue;
    const { userId } = exchange.scope;
    const judged = commits.filter(({ order }) => order >= begun.order && order <= started.order);
    const asked = (name: string) =>
      judged.some((commit) => inForce(ruleChanges, exchange.scope, commit, ({ names }) => names.includes(name)));
    const yeses = judged
      .map(({ invocation }) => invocation.exchange)
      .filter((each) => each.saw && each.body.digest === each.saw.digest)
      .map(({ scope }) => scope);

    if (asked('confirm')) {
      const confirmed = yeses.findIndex((by) => by.userId === userId && by.oauthScopes.includes('oncegate:confirm'));
      if (confirmed < 0) yield `G13: ${id} started without its requester's confirmation`;
      if (begun.invocation.exchange.scope.oauthScopes.length > 0)
        yield `G13: ${id} was asked for by a token that could confirm it`;
    }
    const managers = yeses.filter((by) => by.userId !== userId && by.roles.includes('finance')).map((by) => by.userId);
    if (asked('two') && new Set(managers).size < 2)
      yield `G13: ${id} started without two different people from finance`;
  }
}
