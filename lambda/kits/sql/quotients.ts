import type * as Tree from 'libpg-query';
import { names } from './inspect.ts';

const DIVIDING = /^(avg|stddev(_pop|_samp)?|variance|var_pop|var_samp|sqrt|ln|log|log10|exp)$/;

function isQuotient(node: Tree.Node | undefined): boolean {
  if (!node) return false;
  if ('FuncCall' in node) return DIVIDING.test(names(node.FuncCall.funcname).at(-1) ?? '');
  if ('CoalesceExpr' in node) return isQuotient(node.CoalesceExpr.args?.[0]);
  if (!('A_Expr' in node)) return false;
  const { name, lexpr, rexpr } = node.A_Expr;
  const operator = names(name).at(-1);
  return operator === '/' || (operator === '*' && (isQuotient(lexpr) || isQuotient(rexpr)));
}

/**
 * The positions of the columns that a query computes by dividing, such as an average. PostgreSQL has cut their digits
 * off already, at a length just past a double's, so they stay numbers where any other would become a string.
 */
export function quotientColumns(statement: Tree.Node): number[] {
  const positions: number[] = [];
  const targets = 'SelectStmt' in statement ? (statement.SelectStmt.targetList ?? []) : [];
  for (const [position, target] of targets.entries()) {
    const value = 'ResTarget' in target ? target.ResTarget.val : undefined;
    // Positions after a `*` are not known.
    if (value && 'ColumnRef' in value && names(value.ColumnRef.fields).includes('*')) break;
    if (isQuotient(value)) positions.push(position);
  }
  return positions;
}
