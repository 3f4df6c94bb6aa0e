"""Edits that remove a pipeline's errors or save builds. Each is verified by running it.

`edits` and `preserve_edits` define the edits, and `candidates` proposes some for a fault. `search`
tries those on a whole pipeline, `suggestions` on one finding, and `savings` on the rebuilds.
"""
