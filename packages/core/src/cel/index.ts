export {
  compileExpression,
  ExpressionError,
  type Evaluation,
  type ExpectedType,
  type Expression,
} from './expression.ts';
