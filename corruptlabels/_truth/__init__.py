"""Sources of true counts: rates and audits, with their plans and sheets."""
