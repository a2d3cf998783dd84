import { commaSeparated } from './fields.ts';
import type { Job } from './resource.ts';
import { HOOK } from './tools/argocd.ts';
import { HELM_HOOK, helmEventsOf, OTHER_EVENTS } from './tools/helm-hooks.ts';
import type { Tool } from './tools/tool.ts';

/** `test-failure` is Helm 2's, and old charts still have it. */
const HELM_EVENTS = [...OTHER_EVENTS, 'test-failure'];
const ARGO_CD_EVENTS = ['PreDelete', 'PostDelete'];

/** The remedy for any other finding on such a Job, which `fix` never changes. */
export const LEAVE_ALONE = { advice: 'first keep it from running at install' };

/** The annotation of a Job that is meant only for a deletion, a test or a rollback, but runs at install. */
export function wrongEventOf(job: Job, tool: Tool): string | undefined {
  const helm = helmEventsOf(job).map((event) => event.toLowerCase());
  const [name, events, others] =
    helm.length > 0
      ? [HELM_HOOK, helm, HELM_EVENTS]
      : [HOOK, commaSeparated(job.annotations.get(HOOK)), ARGO_CD_EVENTS];
  const meantForOthers = events.length > 0 && events.every((event) => others.includes(event));
  return meantForOthers && tool.slotOf(job)?.onInstall ? `${name}: ${events.join()}` : undefined;
}
