import type { Slot, Tool } from './tool.ts';

/** After all that an install creates. */
const LATER: Slot = {
  phase: 2,
  wave: Number.MAX_SAFE_INTEGER,
  onInstall: true,
  description: 'its scheduled runs',
};

/** No tool waits for a CronJob's pods, so the Jobs that those wait for may run at any point of a sync. */
export function withCronJobsLast(tool: Tool): Tool {
  return {
    ...tool,
    slotOf(resource, phase) {
      const slot = tool.slotOf(resource, phase);
      return slot && resource.kind === 'CronJob' ? LATER : slot;
    },
    advance: (job, slot, waiter) =>
      slot === LATER
        ? { advice: 'drop the wait, or let the Job run on an install' }
        : tool.advance(job, slot, waiter),
  };
}
