import { play } from '../../src/cases/case.ts';

/** The job itself. A case's later scenes are about outages, which the charts' tests play. */
export const playFirstScene = (cluster, { policy, scenes }) =>
  play(cluster, { policy, scenes: scenes.slice(0, 1) });
