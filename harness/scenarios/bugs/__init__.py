"""All the bug scenarios below. Each gives a verdict: reproduced, fixed or inconclusive."""
