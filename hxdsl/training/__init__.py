"""Networks learned from the answers of the rules. `pipeline.fit` runs the steps.

`sources` loads the data, `tasks` parts it, `probability` scores an answer, `trainer` follows its
gradient, and `labels` checks what was learned. `modules` faces the user's own torch code.
"""
