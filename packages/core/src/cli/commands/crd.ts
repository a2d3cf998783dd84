import { Command } from 'commander';
import type { OpenPolicy } from '../../policy/contract.ts';
import type { CommonSpec } from '../../schema/policy-kind.ts';
import type { Cli } from '../definition.ts';
import { toYamlStream } from './yaml-output.ts';

export function crdCommand<Spec extends CommonSpec, C extends OpenPolicy>({
  definition,
}: Cli<Spec, C>): Command {
  return new Command('crd')
    .description("print the app's CRDs as YAML; needs no cluster")
    .action(() => {
      process.stdout.write(toYamlStream([definition.policy.crd(), ...(definition.crds?.() ?? [])]));
    });
}
