import { Command } from 'commander';
import type { Cli } from '../connection.ts';
import type { PolicyController } from '../../policy/contract.ts';
import type { CommonSpec } from '../../schema/policy-kind.ts';
import { toYamlStream } from './yaml-output.ts';

export function crdCommand<Spec extends CommonSpec, C extends PolicyController>({
  definition,
}: Cli<Spec, C>): Command {
  return new Command('crd')
    .description("print the app's CRDs as YAML; needs no cluster")
    .action(() => {
      process.stdout.write(toYamlStream([definition.policy.crd(), ...(definition.crds?.() ?? [])]));
    });
}
