// Guesses from names and commands, for waits that name no Job. They only ever cause warnings.
import { itemsOf, textOf, type Fields } from '../fields.ts';
import { argumentsOf } from '../pod.ts';

const MIGRATION =
  /migrat|schema|alembic|flyway|liquibase|(?:db|database)[-_: ]?(?:init|sync|setup|upgrade|prepare)|(?:init|setup|upgrade)[-_]?(?:db|database)/i;
const WAITING = /wait|until|while|check|pending|poll|status|showmigrat/i;
/** Between the commands of a script. */
const SEPARATOR = /[\n;]|&&|\|\|/;

/** "Wait for the database, then migrate" is no such wait, so both words must be in one command. */
export function seemsToAwaitMigration(container: Fields): boolean {
  const text = argumentsOf(container).join(' ');
  const phrases = [
    textOf(container.name) ?? '',
    ...(MIGRATION.test(text) ? text.split(SEPARATOR) : []),
  ];
  return phrases.some(
    (phrase) => MIGRATION.test(phrase) && WAITING.test(phrase) && !/^\s*#/.test(phrase),
  );
}

export function seemsMigration(jobName: string, podSpec: Fields): boolean {
  const runsOne = (container: Fields) =>
    MIGRATION.test([textOf(container.name), ...argumentsOf(container)].join(' ')) &&
    !seemsToAwaitMigration(container);
  return MIGRATION.test(jobName) || itemsOf(podSpec.containers).some(runsOne);
}
