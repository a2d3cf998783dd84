// Keys that mean something to Kubernetes or to a deployment tool, and so are not copied lightly.
import { LAST_APPLIED } from '@trueup/core';
import { GROUP } from '@trueup/core/schema';

/** What a policy must write for a key to match: any pattern, its whole domain, or its exact name. */
export type Protection = 'none' | 'domain' | 'exact' | 'never';

const KUBERNETES_DOMAINS = ['kubernetes.io', 'k8s.io', 'x-k8s.io'];
const RECOMMENDED_LABELS_DOMAIN = 'app.kubernetes.io';

/** A tool that finds such a key on an object takes the object for its own, and may delete it. */
const TOOL_DOMAINS: ReadonlySet<string> = new Set([
  'argocd.argoproj.io',
  'helm.sh',
  'meta.helm.sh',
  'configmanagement.gke.io',
  'configsync.gke.io',
  'kapp.k14s.io',
  'objectset.rio.cattle.io',
  'rollout.argoproj.io',
  'rollouts.argoproj.io',
  'argo-rollouts.argoproj.io',
  'experiment.argoproj.io',
]);
/** The same, with their subdomains. */
const TOOL_PARENT_DOMAINS = [
  'fluxcd.io',
  'crossplane.io',
  'kopf.zalando.org',
  'kopf.dev',
  'tanka.dev',
  'kro.run',
];
/** An operator that is built on kopf may keep these under a domain of its own. */
const KOPF_NAMES = ['/last-handled-configuration', '/kopf-managed', '/touch-dummy'];
const TRACKING_KEYS: ReadonlySet<string> = new Set([
  'app.kubernetes.io/instance',
  'app.kubernetes.io/managed-by',
  'pod-template-hash',
  'controller-revision-hash',
  'rollouts-pod-template-hash',
  'scale-down-deadline',
  'controller-uid',
  'job-name',
  'batch.kubernetes.io/controller-uid',
  'batch.kubernetes.io/job-name',
]);

export function protectionOf(key: string): Protection {
  // An annotation's domain may have capitals.
  const domain = domainOf(key).toLowerCase();
  if (key === LAST_APPLIED || isUnder(domain, GROUP)) return 'never';
  if (TRACKING_KEYS.has(key) || isToolKey(key, domain)) return 'exact';
  if (domain === RECOMMENDED_LABELS_DOMAIN) return 'none';
  return KUBERNETES_DOMAINS.some((parent) => isUnder(domain, parent)) ? 'domain' : 'none';
}

export function isNeverCopied(key: string): boolean {
  return protectionOf(key) === 'never';
}

/** Empty for a key without a prefix. */
export function domainOf(key: string): string {
  return key.slice(0, Math.max(0, key.indexOf('/')));
}

function isToolKey(key: string, domain: string): boolean {
  if (domain === '') return false;
  return (
    TOOL_DOMAINS.has(domain) ||
    TOOL_PARENT_DOMAINS.some((parent) => isUnder(domain, parent)) ||
    KOPF_NAMES.some((name) => key.endsWith(name))
  );
}

function isUnder(domain: string, parent: string): boolean {
  return domain === parent || domain.endsWith(`.${parent}`);
}
