"""The steps of the main job: audit, verdicts, effect sizes and roles."""
