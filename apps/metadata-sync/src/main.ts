import { main } from '@trueup/core';
import manifest from '../package.json' with { type: 'json' };
import { access } from './access.ts';
import { start } from './app.ts';
import { explainCommand } from './commands/explain.ts';
import { jobsCommand } from './commands/jobs.ts';
import { APP_NAME, metadataSync, PRUNE_FINALIZER } from './policy.ts';

await main({
  name: APP_NAME,
  version: manifest.version,
  description: manifest.description,
  policy: metadataSync,
  finalizer: { name: PRUNE_FINALIZER, isWanted: (spec) => spec.prune },
  policiesInteract: true,
  access,
  start,
  commands: (cli) => [explainCommand(cli), jobsCommand()],
});
