"""The record of a run. Its consumers do not depend on the engine or log that produced it."""
