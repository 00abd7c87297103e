/** A table or view that queries may read. */
export interface SqlTable {
  /** Default `public`. */
  schema?: string;
  /** What one row is, for the model. */
  description?: string;
  /** The caller needs one of these roles. */
  roles?: readonly string[];
  /** The readable columns, each with its type and meaning for the model. To a query, no other column exists. */
  columns: Record<string, string | { description: string; roles: readonly string[] }>;
}

/** A table as one caller may see it. */
export interface VisibleTable {
  schema: string;
  name: string;
  columns: string[];
}

export const quoted = (...names: string[]) => names.map((name) => `"${name.replaceAll('"', '""')}"`).join('.');

const rolesOf = (column: SqlTable['columns'][string]) => (typeof column === 'string' ? undefined : column.roles);

export function visibleTables(tables: Record<string, SqlTable>, roles: readonly string[]): VisibleTable[] {
  const allows = (needed?: readonly string[]) => !needed || needed.some((role) => roles.includes(role));
  return Object.entries(tables)
    .filter(([, table]) => allows(table.roles))
    .map(([name, { schema = 'public', columns }]) => ({
      schema,
      name,
      columns: Object.entries(columns).flatMap(([column, about]) => (allows(rolesOf(about)) ? [column] : [])),
    }))
    .filter(({ columns }) => columns.length > 0);
}

/** A name as a query has to spell it. */
const spelt = (name: string) => (/^[a-z_][a-z0-9_]*$/.test(name) ? name : quoted(name));

export function describeTables(tables: Record<string, SqlTable>): string {
  const only = (roles?: readonly string[]) => (roles ? ` (only for the role ${roles.join(' or ')})` : '');
  return Object.entries(tables)
    .flatMap(([name, { description, roles, columns }]) => [
      `Table ${spelt(name)}${only(roles)}${description ? `: ${description}` : ''}`,
      ...Object.entries(columns).map(
        ([column, about]) =>
          `- ${spelt(column)}${only(rolesOf(about))}: ${typeof about === 'string' ? about : about.description}`,
      ),
    ])
    .join('\n');
}

export const listTables = (tables: VisibleTable[]) =>
  tables.map(({ name, columns }) => `${spelt(name)}(${columns.map(spelt).join(', ')})`).join(', ') || 'no table';
