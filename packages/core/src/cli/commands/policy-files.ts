import { UsageError } from '../../errors.ts';
import { readManifests, type Manifest } from '#manifests';
import { fieldAt } from '../../objects/fields.ts';
import type { Policy } from '../../policy/policy.ts';
import { isLabelKey } from '../../schema/names.ts';
import {
  MAX_POLICY_NAME_LENGTH,
  type CommonSpec,
  type PolicyKind,
} from '../../schema/policy-kind.ts';

const POLICY_FIELDS = new Set(['apiVersion', 'kind', 'metadata', 'spec', 'status']);

/** The policies of one kind in the files of `-f`. Other kinds are passed over. */
export async function readPolicyFiles<Spec extends CommonSpec>(
  kind: PolicyKind<Spec>,
  paths: readonly string[],
): Promise<Policy<Spec>[]> {
  const policies = new Map<string, Policy<Spec>>();
  for (const manifest of await readManifests(paths, process.stdin)) {
    if (manifest.value.kind !== kind.kind) continue;
    const policy = toPolicy(kind, manifest);
    if (policies.has(policy.name))
      fail(manifest, ['metadata', 'name'], `metadata.name: ${policy.name} is given twice`);
    policies.set(policy.name, policy);
  }
  if (policies.size === 0)
    throw new UsageError(
      `found no ${kind.kind} in ${paths.map((path) => (path === '-' ? 'standard input' : path)).join(', ')}`,
    );
  return [...policies.values()];
}

function toPolicy<Spec extends CommonSpec>(
  { apiVersion, kind, ...rest }: PolicyKind<Spec>,
  manifest: Manifest,
): Policy<Spec> {
  const { value } = manifest;
  if (value.apiVersion !== apiVersion)
    fail(manifest, ['apiVersion'], `apiVersion: must be ${apiVersion}`);
  const stray = Object.keys(value).find((field) => !POLICY_FIELDS.has(field));
  if (stray !== undefined)
    fail(manifest, [stray], `${stray}: unknown field; does it belong under spec?`);
  const name = fieldAt(value, ['metadata', 'name']);
  if (
    typeof name !== 'string' ||
    name.length > MAX_POLICY_NAME_LENGTH ||
    !isLabelKey(`${name}/x`)
  ) {
    fail(
      manifest,
      ['metadata', 'name'],
      `metadata.name: must be at most ${MAX_POLICY_NAME_LENGTH} lower-case letters, digits, "-" and "."`,
    );
  }
  const parsed = rest.parse(value.spec);
  if (parsed.type === 'invalid')
    fail(
      manifest,
      parsed.path[0] === 'spec' ? parsed.path : ['spec', ...parsed.path],
      parsed.message,
    );
  return { apiVersion, kind, name, uid: '', generation: 0, deleting: false, spec: parsed.spec };
}

function fail(manifest: Manifest, path: readonly (string | number)[], message: string): never {
  throw new UsageError(`${manifest.file}:${manifest.lineOf(path)}: ${message}`);
}
