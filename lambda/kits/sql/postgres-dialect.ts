import type { Dialect } from './dialect.ts';

const COMMENTS = /--[^\n\r]*|\/\*.*?\*\//gs;
const ENDS_TRANSACTION = /^[\s;]*(commit|end|abort|prepare\s+transaction|rollback(?!(\s+(work|transaction))?\s+to))\b/i;

/** The E form reads the same whatever `standard_conforming_strings` is. */
const literal = (text: string) => `E'${text.replace(/['\\]/g, '$&$&')}'`;

export const POSTGRES: Dialect = {
  transaction({ scope, access, timeoutMs, idleMs, settings }) {
    // SET LOCAL rather than set_config(), so that a database can take that function away from the role altogether.
    const local = Object.entries({
      ...settings,
      statement_timeout: String(timeoutMs),
      idle_in_transaction_session_timeout: String(idleMs),
      'oncegate.tenant_id': scope.tenantId,
      'oncegate.user_id': scope.userId,
      'oncegate.roles': JSON.stringify(scope.roles),
    }).map(([name, value]) => `SET LOCAL ${name} = ${literal(value)}`);
    return { begin: [[`BEGIN ${access}`, ...local].join('; ')], commit: ['COMMIT'], rollback: ['ROLLBACK'], reset: [] };
  },
  own(text, values) {
    let count = 0;
    return [text.replaceAll('?', () => `$${++count}`), values];
  },
  result: { written: '?::text::json', read: 'result::text' },
  guard: async () => (text) => {
    if (ENDS_TRANSACTION.test(text.replace(COMMENTS, ' ')))
      throw new Error('run must not end the transaction, which has to commit together with the execution row.');
  },
  verify: 'SET CONSTRAINTS ALL IMMEDIATE',
  async undo(query, savepoint) {
    await query(`ROLLBACK TO SAVEPOINT ${savepoint}`);
    return true;
  },
};
