export { Election, type ElectionOptions, type LeaseTiming } from './election.ts';
